"""Dataclasses to JSON and plain bytes, and back against an expected type.

A decoder that was taken over could send anything, so nothing in a message chooses a class or runs
code: the receiver names the type, and whatever does not fit it is refused.
"""

import dataclasses
import math
import types
import typing
from collections.abc import Sequence
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

MAX_TEXT = 4096


class BadMessage(Exception):
    pass


def pack(value: Any, blobs: list[bytes]) -> Any:
    """A JSON value for `value`. Binary parts are appended to `blobs`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, tuple | list):
        return [pack(item, blobs) for item in value]
    if isinstance(value, np.ndarray):
        value = value.astype("<f4").tobytes()
    elif hasattr(value, "to_bytes"):
        value = value.to_bytes()
    if isinstance(value, bytes | bytearray | memoryview):
        blobs.append(bytes(value))
        return len(blobs) - 1
    return {
        type(value).__name__: {f.name: pack(getattr(value, f.name), blobs) for f in dataclasses.fields(value)}
    }


def unpack(expected: Any, value: Any, blobs: Sequence[bytes]) -> Any:
    try:
        return _unpack(expected, value, blobs)
    except Exception as error:  # includes whatever a `from_bytes` raises
        raise BadMessage(type(error).__name__) from error


def _unpack(expected: Any, value: Any, blobs: Sequence[bytes]) -> Any:
    origin, arguments = typing.get_origin(expected), typing.get_args(expected)
    if origin in (types.UnionType, typing.Union):
        return _unpack(_member(arguments, value), value, blobs)
    if origin is tuple:
        items = _exactly(list, value)
        kinds = arguments[:1] * len(items) if arguments[-1] is ... else arguments
        return tuple(_unpack(kind, item, blobs) for kind, item in zip(kinds, items, strict=True))
    if expected is float:
        _require(type(value) in (int, float) and math.isfinite(value))
        return float(value)
    if expected in (str, Path):
        return expected(_exactly(str, value)[:MAX_TEXT])
    if expected in (int, bool, types.NoneType):
        return _exactly(expected, value)
    if expected is bytes:
        return blobs[_exactly(int, value)]
    if origin is not None:
        # The only other generic in a message is an array of float32.
        array = np.frombuffer(blobs[_exactly(int, value)], "<f4")
        _require(bool(np.isfinite(array).all()))
        return array
    if issubclass(expected, Enum):
        return expected(value)
    if hasattr(expected, "from_bytes"):
        return expected.from_bytes(blobs[_exactly(int, value)])
    fields = value[expected.__name__]
    return expected(**{name: _unpack(kind, fields[name], blobs) for name, kind in _hints(expected).items()})


def _member(options: tuple[Any, ...], value: Any) -> Any:
    """A union is of dataclasses, which are told apart by name, None, and at most one other type."""
    if value is None and types.NoneType in options:
        return types.NoneType
    if isinstance(value, dict):
        return next(option for option in options if option.__name__ in value)
    return options[0]


@cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)


def _exactly(kind: type, value: Any) -> Any:
    _require(type(value) is kind)
    return value


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
