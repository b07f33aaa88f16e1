"""Speed beside a baseline, measured in one run.

A benchmark is a module here with a docstring and a function `run(options: Options) -> list[Comparison]`.
It runs in a throw-away installation.
"""

import pkgutil


def available() -> dict[str, str]:
    """Each benchmark's name, and the module that holds it."""
    modules = pkgutil.iter_modules(__path__)
    return {module.name: f"{__name__}.{module.name}" for module in modules if not module.ispkg}
