"""The worklist's counts and backlogs, which the queue now lists as rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Count, Exists, OuterRef, Q

from cases.models import Case
from cases.models.case import CaseQuerySet, belongs_to
from protection.staff.models import Staff
from takedowns.models import Finding, State
from takedowns.models.findings import FindingQuerySet
from takedowns.notices import bulk_drafting
from takedowns.reports.worklist import Need, notices, unclear


@dataclass(frozen=True)
class UncoveredFindings:
    """One case's findings that no notice covers."""

    case: Case
    came_back: int
    unrequested: int
    # A check could not tell, so a person must look.
    unclear: int


def _cases(staff: Staff) -> CaseQuerySet:
    return Case.objects.visible_to(staff).working()


def counts(staff: Staff, needs: Iterable[Need] | None = None) -> dict[Need, int]:
    rows: Any = notices(staff, needs).order_by()  # the type checker cannot see the annotations
    return {Need(need): count for need, count in sorted(rows.values_list("need").annotate(Count("pk")))}


def unrequested(staff: Staff) -> FindingQuerySet:
    return bulk_drafting.unrequested(Finding.objects.filter(belongs_to(_cases(staff))).order_by())


def came_back(staff: Staff) -> list[Case]:
    """The cases in which something came back that no notice covers."""
    back = unrequested(staff).filter(state=State.REAPPEARED)
    return list(_cases(staff).filter(pk__in=back.values("case")).order_by("-urgent", "created_at"))


def needy(staff: Staff) -> models.QuerySet[Case]:
    """The cases that have a backlog, most pressing first."""
    waiting = bulk_drafting.unrequested(Finding.objects.filter(case=OuterRef("pk")).order_by())
    has_backlog = Exists(waiting) | Q(pk__in=unclear().values("case"))
    return _cases(staff).filter(has_backlog).order_by("-urgent", "created_at", "pk")


def backlogs(cases: Sequence[Case]) -> list[UncoveredFindings]:
    waiting = bulk_drafting.unrequested(Finding.objects.order_by())
    back, new, doubts = (
        dict(rows.filter(case__in=cases).values_list("case").annotate(Count("pk")))
        for rows in (waiting.filter(state=State.REAPPEARED), waiting, unclear())
    )
    return [
        UncoveredFindings(case, back.get(case.pk, 0), new.get(case.pk, 0), doubts.get(case.pk, 0))
        for case in cases
    ]
