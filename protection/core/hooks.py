"""Typed calls from a lower app to the apps above it, connected in `protection.wiring`."""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Hook(Generic[P, R]):
    """Receivers run in the caller's transaction, and an error in one undoes all of it."""

    def __init__(self) -> None:
        self._receivers: list[Callable[P, R]] = []

    def connect(self, receiver: Callable[P, R]) -> None:
        if receiver not in self._receivers:
            self._receivers.append(receiver)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        return [receiver(*args, **kwargs) for receiver in self._receivers]
