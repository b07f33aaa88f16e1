"""Notes what only an import knows of the history that it brings, so that every later count sees it too."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Max

from cases.models import Case, CaseState
from protection.audit.models import Entry
from takedowns.models import Finding, ImportedEnd, ImportedRemoval, Notice
from takedowns.reports.monthly import people, removals
from takedowns.reports.monthly.tally import MonthlyTally


@dataclass(frozen=True)
class BeforeImport:
    # Of each case that exists.
    ends: dict[UUID, datetime | None]
    removals: dict[UUID, datetime | None]


def look(scope: MonthlyTally) -> BeforeImport:
    ends = scope.among(Case.objects.all(), "pk").values_list("pk", "ended_at")
    removed = removals.findings_of(scope).filter(removed_at__isnull=False).values_list("pk", "removed_at")
    return BeforeImport(dict(ends), dict(removed))


def _dormant(scope: MonthlyTally, new: Collection[UUID]) -> list[ImportedEnd]:
    """A ledger leaves many old cases unclosed. Their people must not count as active ever since."""
    paused = scope.among(Case.objects.filter(state=CaseState.PAUSED), "pk")
    last = dict(paused.values_list("pk", "created_at"))
    if not last:
        return []
    noted = dict(ImportedEnd.objects.filter(case__in=last, closed=False).values_list("case", "at"))
    moved = Entry.objects.filter(case_id__in=noted, action__in=people.OPENINGS).values_list(
        "case_id", flat=True
    )
    ids = {*noted, *(pk for pk in last if pk in new)} - set(moved)
    for model, column in ((Finding, "last_activity_at"), (Notice, "sent_at")):
        for pk, at in model.objects.filter(case__in=ids).order_by().values_list("case").annotate(Max(column)):
            last[pk] = max(last[pk], at or last[pk])
    return [ImportedEnd(case_id=pk, at=last[pk], closed=False) for pk in ids if last[pk] != noted.get(pk)]


def note(scope: MonthlyTally, before: BeforeImport) -> None:
    after = look(scope)
    ends = [
        ImportedEnd(case_id=pk, at=at) for pk, at in after.ends.items() if at and at != before.ends.get(pk)
    ]
    ends += _dormant(scope, after.ends.keys() - before.ends.keys())
    ImportedEnd.objects.bulk_create(
        ends, update_conflicts=True, update_fields=["at", "closed"], unique_fields=["case"]
    )
    ImportedRemoval.objects.bulk_create(
        (
            ImportedRemoval(finding_id=pk, at=at)
            for pk, at in after.removals.items()
            if at and pk not in before.removals
        ),
        ignore_conflicts=True,
    )
