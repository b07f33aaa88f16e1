"""How long other writers may have had to wait."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

_WRITES = ("INSERT", "UPDATE", "DELETE")


@dataclass
class WriteLocks:
    # The seconds of each transaction, and of each write outside one.
    held: list[float] = field(default_factory=list)
    # Of the whole block.
    seconds: float = 0.0

    @property
    def longest(self) -> float:
        return max(self.held, default=0.0)


@contextmanager
def timed() -> Iterator[WriteLocks]:
    """Times the transactions of every thread, each from getting SQLite's lock to its commit or rollback."""
    locks = WriteLocks()
    began: dict[BaseDatabaseWrapper, float] = {}
    set_autocommit, execute = BaseDatabaseWrapper.set_autocommit, CursorWrapper.execute

    def switch(database: BaseDatabaseWrapper, autocommit: bool, *args: Any, **kwargs: Any) -> None:
        # Turning it back on runs the callbacks that waited for the commit, which hold no lock.
        if autocommit and database in began:
            locks.held.append(time.perf_counter() - began.pop(database))
        set_autocommit(database, autocommit, *args, **kwargs)
        if not autocommit:
            began[database] = time.perf_counter()

    def run(cursor: CursorWrapper, sql: Any, params: Any = None) -> Any:
        start = time.perf_counter()
        try:
            return execute(cursor, sql, params)
        finally:
            if cursor.db not in began and str(sql).lstrip().upper().startswith(_WRITES):
                locks.held.append(time.perf_counter() - start)

    with (
        patch.object(BaseDatabaseWrapper, "set_autocommit", switch),
        patch.object(CursorWrapper, "execute", run),
    ):
        start = time.perf_counter()
        try:
            yield locks
        finally:
            locks.seconds = time.perf_counter() - start
