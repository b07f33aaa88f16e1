"""Benchmarks of the whole application."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec

PACKAGES = ("matching.benchmarks", "takedowns.benchmarks", "protection.benchmarks")


def available() -> dict[str, str]:
    """Each benchmark's name, and the module that holds it."""
    return {
        module.name: f"{package}.{module.name}"
        for package in PACKAGES
        if find_spec(package)
        for module in pkgutil.iter_modules(import_module(package).__path__)
        if not module.name.startswith("_")
    }
