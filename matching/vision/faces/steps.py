"""Searches that pause whenever they need the detector, so that many can share its runs."""

from collections.abc import Callable, Generator, Sequence
from itertools import islice
from typing import TypeAlias, TypeVar

import numpy as np

T = TypeVar("T")
# It yields views, is sent the detector's rows for each, and returns what it found.
Steps: TypeAlias = Generator[list[np.ndarray], list[np.ndarray], T]


def together(searches: Sequence[Steps[T]]) -> Steps[list[T]]:
    """One search that takes the next step of them all at once."""
    results: dict[int, T] = {}
    asked: dict[int, list[np.ndarray]] = {}

    def advance(number: int, rows: list[np.ndarray] | None) -> None:
        try:
            asked[number] = next(searches[number]) if rows is None else searches[number].send(rows)
        except StopIteration as stop:
            results[number] = stop.value
            asked.pop(number, None)

    for number in range(len(searches)):
        advance(number, None)
    while asked:
        answers = iter((yield [view for views in asked.values() for view in views]))
        for number, views in list(asked.items()):
            advance(number, list(islice(answers, len(views))))
    return [results[number] for number in range(len(searches))]


def complete(search: Steps[T], look: Callable[[list[np.ndarray]], list[np.ndarray]]) -> T:
    try:
        views = next(search)
        while True:
            views = search.send(look(views))
    except StopIteration as stop:
        result: T = stop.value
        return result
