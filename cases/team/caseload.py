"""Where each case stands, for the list of cases: what is left, the last contact and the next due date.

Each figure is one grouped query, over a page's cases to show it, or over all that match to sort by it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils import timezone

from cases import hooks
from cases.hooks import CaseIds, FindingCounts, NoticesWaiting
from cases.models import Case, Message, Reminder, Threat
from protection.vault import keys


@dataclass(frozen=True)
class CaseStanding:
    case: Case
    assignees: list[str]
    up: int
    removed: int
    waiting: int
    last_contact: datetime
    unread: int
    due_on: date | None


def _findings(cases: CaseIds) -> dict[UUID, FindingCounts]:
    return {pk: counts for answer in hooks.finding_counts(cases) for pk, counts in answer.items()}


def _notices(cases: CaseIds) -> dict[UUID, NoticesWaiting]:
    return {pk: waiting for answer in hooks.notices_waiting(cases) for pk, waiting in answer.items()}


def _due_dates(cases: CaseIds, notices: Mapping[UUID, NoticesWaiting]) -> dict[UUID, date]:
    reminders = Reminder.objects.filter(case__in=cases, done_at=None).order_by()
    due = dict(reminders.values_list("case").annotate(Min("due_on")))
    for pk, waiting in notices.items():
        if waiting.due_on:
            due[pk] = min(waiting.due_on, due.get(pk, date.max))
    for pk, deadline in Threat.objects.awaited().filter(case__in=cases).values_list("case", "deadline_at"):
        due[pk] = min(timezone.localdate(deadline), due.get(pk, date.max))
    return due


def _last_contact(*moments: datetime | None) -> datetime:
    """Of the opening of the case, the identity check, at which the client is seen live, and any message."""
    return max(filter(None, moments))


def _last_contacts(cases: CaseIds) -> dict[UUID, datetime]:
    rows = Case.objects.filter(pk__in=cases).values_list("pk", "created_at", "verified_at")
    return {pk: _last_contact(*moments) for pk, *moments in rows.annotate(Max("messages__created_at"))}


@dataclass(frozen=True)
class _Order:
    values: Callable[[CaseIds], Mapping[UUID, Any]]
    # What a case that has no value counts as. With None, it comes last in both directions.
    otherwise: int | None = None


ORDERS = {
    "up": _Order(lambda cases: {pk: counts.up for pk, counts in _findings(cases).items()}, 0),
    "removed": _Order(lambda cases: {pk: counts.removed for pk, counts in _findings(cases).items()}, 0),
    "waiting": _Order(lambda cases: {pk: waiting.count for pk, waiting in _notices(cases).items()}, 0),
    "contact": _Order(_last_contacts),
    "due": _Order(lambda cases: _due_dates(cases, _notices(cases))),
    "opened": _Order(lambda cases: dict(Case.objects.filter(pk__in=cases).values_list("pk", "created_at"))),
}


def in_order(ids: Sequence[UUID], among: QuerySet[Case], sort: str) -> list[UUID]:
    """`sort` is one of `ORDERS`, after a minus for the largest first. Equal cases keep the order of `ids`."""
    order = ORDERS[sort.removeprefix("-")]
    found = order.values(among.order_by().values("pk"))
    values: dict[UUID, Any] = {pk: found.get(pk, order.otherwise) for pk in ids}
    known = [pk for pk, value in values.items() if value is not None]
    known.sort(key=values.__getitem__, reverse=sort.startswith("-"))
    return known + [pk for pk, value in values.items() if value is None]


def standings(cases: Sequence[Case]) -> list[CaseStanding]:
    """For one page of cases that the reader may see."""
    ids = [case.pk for case in cases]
    keys.preload(ids)
    findings, notices = _findings(ids), _notices(ids)
    due = _due_dates(ids, notices)
    messages = Message.objects.filter(case__in=ids).order_by().values_list("case")
    unread = Count("pk", filter=Q(author=None, read_at=None))
    written = {pk: rest for pk, *rest in messages.annotate(at=Max("created_at"), unread=unread)}
    assignees = defaultdict(list)
    for pk, name in Case.assignees.through.objects.filter(case__in=ids).values_list(
        "case", "staff__username"
    ):
        assignees[pk].append(name)

    def standing(case: Case) -> CaseStanding:
        counts = findings.get(case.pk, FindingCounts())
        written_at, unread = written.get(case.pk, (None, 0))
        return CaseStanding(
            case,
            assignees=sorted(assignees[case.pk]),
            up=counts.up,
            removed=counts.removed,
            waiting=notices.get(case.pk, NoticesWaiting()).count,
            last_contact=_last_contact(case.created_at, case.verified_at, written_at),
            unread=unread,
            due_on=due.get(case.pk),
        )

    return [standing(case) for case in cases]
