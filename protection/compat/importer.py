"""Makes the old names in `moved` importable, each with a `DeprecationWarning`. It loads nothing unasked."""

import pkgutil
import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any

from protection.compat import members
from protection.compat.moved import MEMBERS, MODULES, NAMES

_PACKAGES = {old.rsplit(".", cut)[0] for old in (*MODULES, *NAMES) for cut in range(1, old.count("."))}
_ABSENT = object()
# What each write to an old name replaced, the latest last.
_replaced: dict[tuple[str, str], list[object]] = defaultdict(list)


def _present_place(module: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    if new := NAMES.get(module.__name__, {}).get(name):
        path, _colon, new_name = new.rpartition(":")
        return import_module(path or MODULES.get(module.__name__, module.__name__)), new_name
    if module.__name__ not in MODULES or name.startswith("__"):
        return None
    # Where a module has become a package, its own modules come first.
    if any(child.name == name for child in pkgutil.iter_modules(vars(module).get("__path__", []))):
        return None
    return import_module(MODULES[module.__name__]), name


class _Forwarding(ModuleType):
    """Writes are passed on too, so that patching an old name changes what the product calls."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__" and self.__name__ in MODULES:
            return [each for each in dir(self) if not each.startswith("_")]
        place = _present_place(self, name)
        if place is None or not hasattr(*place):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        members.warn(f"{self.__name__}.{name}", f"{place[0].__name__}.{place[1]}")
        return getattr(*place)

    def __setattr__(self, name: str, value: object) -> None:
        is_child = isinstance(value, ModuleType) and value.__name__ == f"{self.__name__}.{name}"
        if not is_child and name not in vars(self) and (place := _present_place(self, name)):
            _replaced[self.__name__, name].append(getattr(*place, _ABSENT))
            setattr(*place, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Patching tools undo a write by deleting it, since the name was not in this module's own dict."""
        place = None if name in vars(self) else _present_place(self, name)
        if place is None:
            return super().__delattr__(name)
        earlier = _replaced[self.__name__, name]
        value = earlier.pop() if earlier else _ABSENT
        return delattr(*place) if value is _ABSENT else setattr(*place, value)

    def __dir__(self) -> list[str]:
        moved = dir(import_module(MODULES[self.__name__])) if self.__name__ in MODULES else []
        return sorted({*vars(self), *moved, *NAMES.get(self.__name__, ())})


class _Gone(Loader):
    """For a path that has no file any more."""

    def exec_module(self, module: ModuleType) -> None:
        module.__class__ = _Forwarding
        if module.__name__ in MODULES:
            members.warn(module.__name__, MODULES[module.__name__])

    def get_code(self, name: str) -> CodeType:
        """What `python -m` runs."""
        program = f"import runpy; runpy.run_module({MODULES[name]!r}, run_name='__main__', alter_sys=True)"
        return compile(program, name, "exec")


class _Changed(Loader):
    """For a file that has lost or renamed something."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        members.add_old_names(module, MEMBERS.get(module.__name__, {}))
        module.__class__ = _Forwarding


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_listed = name in MODULES or name in NAMES or name in MEMBERS
        if not is_listed and name not in _PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path)
        # An upgraded checkout may keep the folder of a package that is gone, with only its cache in it.
        if spec is None or spec.origin is None or spec.loader is None:
            return ModuleSpec(name, _Gone(), is_package=name in _PACKAGES)
        if is_listed:
            spec.loader = _Changed(spec.loader)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
