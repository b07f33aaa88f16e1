"""Deletes an erased case's rows. Its key has gone by then, so nothing in them can be read."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from cases import hooks
from cases.casework import long_actions
from cases.models import Case, LongActionKind
from protection.jobs import ledger
from protection.vault import keys

JOB = "cases.clear_erased"
# A watched picture's row is some tens of kilobytes, all of which SQLite overwrites.
ROWS_A_STEP = 250


def _tables(case: Case) -> Iterator[QuerySet[Any]]:
    return (rows.order_by() for rows in chain.from_iterable(hooks.rows_to_erase(case)))


def _delete_some(rows: QuerySet[Any]) -> int:
    ids = list(rows.values_list("pk", flat=True)[:ROWS_A_STEP])
    rows.model._base_manager.filter(pk__in=ids).only("pk").delete()
    return len(ids)


def clear_or_hide(case: Case) -> bool:
    """For a case that the caller holds. False if the rows are so many that they were left to the job."""
    tables = list(_tables(case))
    if sum(rows[: ROWS_A_STEP + 1].count() for rows in tables) > ROWS_A_STEP:
        long_actions.add(case, LongActionKind.ERASURE, 0)
        ledger.enqueue(JOB)
        return False
    for rows in tables:
        _delete_some(rows)
    return True


def clear(case: Case, steps: long_actions.Steps) -> None:
    tables = list(_tables(case))
    left = sum(rows.count() for rows in tables)
    with steps.holding(case):
        long_actions.of(case, LongActionKind.ERASURE).filter(total=0).update(total=left)
    for rows in tables:
        while rows.exists():
            with steps.holding(case):
                long_actions.advance(case, LongActionKind.ERASURE, _delete_some(rows))
    with steps.holding(case):
        long_actions.end(case, LongActionKind.ERASURE)
    keys.flush_traces()
