"""An analysis process that dies, or is stopped, says little about the file that it had at that moment."""

from collections.abc import Callable
from typing import TypeVar

from matching.vision.results import Code, Failure

T = TypeVar("T")
TRIES = 3


def is_interruption(result: object) -> bool:
    return isinstance(result, Failure) and result.code in (Code.CRASHED, Code.OUT_OF_MEMORY, Code.TIMEOUT)


def was_killed(result: object) -> bool:
    """Running out of time takes too long to be tried again at once."""
    return isinstance(result, Failure) and result.code in (Code.CRASHED, Code.OUT_OF_MEMORY)


def again_while_killed(call: Callable[[], T]) -> T:
    for _ in range(TRIES - 1):
        if not was_killed(result := call()):
            return result
    return call()
