"""Doing an action on a whole case in short transactions, and noting how far it has got.

Every function that writes is for a case that the caller holds.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Least

from cases.models import Case, LongAction, LongActionKind

# SQLite keeps no queue: a waiting writer only tries again, at worst every tenth of a second.
REST_SECONDS = 0.12
WORK_SECONDS = 0.2


class Steps:
    """Transactions in a row, with rests in which other writers get their turn. A job gives `run.step`."""

    def __init__(self, begin: Callable[[], AbstractContextManager[Any]] = transaction.atomic) -> None:
        self._begin = begin
        self._rested_at = time.monotonic()

    @contextmanager
    def step(self) -> Iterator[None]:
        is_tired = time.monotonic() - self._rested_at > WORK_SECONDS
        if is_tired and connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(REST_SECONDS)
            self._rested_at = time.monotonic()
        with self._begin():
            yield

    @contextmanager
    def holding(self, case: Case) -> Iterator[Case]:
        """Yields a fresh copy, since anything may have happened to it after the last step."""
        with self.step():
            yield case.locked()


def of(case: Case, kind: LongActionKind) -> QuerySet[LongAction]:
    return LongAction.objects.filter(case=case, kind=kind)


def erasures() -> QuerySet[LongAction]:
    return LongAction.objects.filter(kind=LongActionKind.ERASURE)


def add(case: Case, kind: LongActionKind, rows: int) -> None:
    """Begins one, or adds to the one that is under way."""
    if not of(case, kind).update(total=F("total") + rows):
        LongAction.objects.create(case=case, kind=kind, total=rows)


def advance(case: Case, kind: LongActionKind, rows: int, **fields: object) -> None:
    of(case, kind).update(done=Least(F("done") + rows, F("total")), **fields)


def end(case: Case, kind: LongActionKind) -> None:
    of(case, kind).delete()
