"""Counts the cases that still exist."""

from cases.models import Case, CaseState
from takedowns.models import Classification
from takedowns.reports.monthly import people, removals
from takedowns.reports.monthly.months import Month
from takedowns.reports.monthly.tally import Counts, MonthlyTally


def count(tally: MonthlyTally) -> dict[Month, Counts]:
    marked = tally.among(Classification.objects.filter(left_out=True))
    left_out = list(marked.values_list("case", flat=True))
    cases = tally.among(Case.objects.exclude(state=CaseState.ERASED), "pk").exclude(pk__in=left_out)
    people.count(tally, cases.only("created_at", "ended_at"))
    removals.count(tally, left_out)
    return dict(tally.months)


def count_tombstones() -> dict[Month, Counts]:
    """Of a case that was erased before any totals were kept, only its dates and the audit log are left."""
    tally = MonthlyTally()
    if erased := Case.objects.filter(state=CaseState.ERASED).only("created_at", "ended_at"):
        people.count(tally, erased)
    return dict(tally.months)
