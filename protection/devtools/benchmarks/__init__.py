"""Speed beside a baseline, measured in one run.

A benchmark is a module here or in `vision`, with a docstring and a function
`run(options: Options) -> list[Comparison]`. It runs in a throw-away installation.
"""

import pkgutil


def available() -> dict[str, str]:
    """Each benchmark's name, and the module that holds it."""
    folders = {__name__: __path__[0], f"{__name__}.vision": f"{__path__[0]}/vision"}
    found = {
        module.name: f"{package}.{module.name}"
        for package, folder in folders.items()
        for module in pkgutil.iter_modules([folder])
        if not module.ispkg
    }
    return dict(sorted(found.items()))
