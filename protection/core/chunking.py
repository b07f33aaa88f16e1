"""Cuts a long list into parts that fit one database statement."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
# Under the oldest SQLite limit on a statement's parameters.
CHUNK = 900


def chunks(values: Iterable[T]) -> Iterator[list[T]]:
    listed = list(values)
    for start in range(0, len(listed), CHUNK):
        yield listed[start : start + CHUNK]
