"""Speed beside a baseline, measured in one run.

A benchmark is a module in `matching.benchmarks`, `takedowns.benchmarks` or `protection.benchmarks` with a
docstring and a function `run(options: Options) -> list[Comparison]`. It runs in a throw-away installation.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("matching.benchmarks", "takedowns.benchmarks", "protection.benchmarks")


class Unavailable(Exception):
    """This benchmark cannot run here. The message says what it needs."""


@dataclass(frozen=True)
class Options:
    # A folder of the user's own photos to use in place of drawn people.
    photos: Path | None = None
    # The large sizes behind the published figures, which take much longer.
    full: bool = False
    progress: Callable[[str], None] = lambda _text: None


@dataclass(frozen=True)
class Comparison:
    name: str
    unit: str
    measured: float
    baseline: float
    baseline_name: str
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return self.measured / self.baseline if self.baseline else None


def available() -> dict[str, str]:
    """Each benchmark's name, and the module that holds it."""
    return {
        module.name: f"{package}.{module.name}"
        for package in PACKAGES
        if find_spec(package)
        for module in pkgutil.iter_modules(import_module(package).__path__)
        if not module.name.startswith("_")
    }
