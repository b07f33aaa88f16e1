"""Start-up's imports. It needs no settings, so the command line can use it first."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def for_good() -> Iterator[None]:
    """What is loaded inside lives as long as the process, so the garbage collector need never walk it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
