"""The old names of methods, fields and keyword arguments."""

import functools
import inspect
import warnings
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any


def warn(old: str, new: str) -> None:
    """Points at the caller's caller, which is the program that used the old name."""
    warnings.warn(f"{old} has moved to {new}.", DeprecationWarning, stacklevel=3)


class _OldAttribute(property):
    """A property, because Django passes a model's unknown keyword arguments only to those."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        warn(self._old, self._new)
        return getattr(owner if instance is None else instance, self._new, self)

    def __set__(self, instance: Any, value: Any) -> None:
        warn(self._old, self._new)
        setattr(instance, self._new, value)


def _taking(function: Callable[..., Any], old: str, new: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if old in kwargs:
            warn(old, new)
            kwargs[new] = kwargs.pop(old)
        return function(*args, **kwargs)

    return call


def _add_old_field(model: Any, old: str, new: str) -> None:
    """Every query finds its fields through `get_field`."""
    get_field, save = model._meta.get_field, model.save

    def present(name: str) -> str:
        if name != old:
            return name
        warn(old, new)
        return new

    @functools.wraps(save)
    def save_fields(row: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("update_fields"):
            kwargs["update_fields"] = list(map(present, kwargs["update_fields"]))
        save(row, *args, **kwargs)

    model._meta.get_field = lambda field_name: get_field(present(field_name))
    model.save = save_fields


def add_old_names(module: ModuleType, renamed: Mapping[str, str]) -> None:
    """Each key is `Class.attribute`, `function(argument)` or `Class.method(argument)`."""
    for key, new in renamed.items():
        path, _bracket, argument = key.removesuffix(")").partition("(")
        *classes, name = path.split(".")
        owner: Any = functools.reduce(getattr, classes, module)
        if argument:
            setattr(owner, name, _taking(inspect.getattr_static(owner, name), argument, new))
            continue
        setattr(owner, name, _OldAttribute(name, new))
        if hasattr(owner, "_meta") and any(field.name == new for field in owner._meta.local_fields):
            _add_old_field(owner, name, new)
