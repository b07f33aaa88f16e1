"""What is waiting for a caseworker, across their cases, most pressing first."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import ExpressionWrapper, Q, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.models import Case
from cases.models.case import CaseQuerySet
from protection.staff.models import Staff
from takedowns.findings import listing
from takedowns.models import Ask, Finding, Holder, Notice, NoticeState, Suspension
from takedowns.models.findings import FindingQuerySet
from takedowns.models.notices import NoticeQuerySet, is_called_for
from takedowns.notices import escalation


class Need(models.IntegerChoices):
    BOUNCED = -1, _("Came back undelivered")
    CAME_BACK = 1, _("Came back")
    UNCERTAIN = 2, _("Find out whether it was sent")
    OVERDUE = 3, _("Legal deadline passed")
    FOLLOW_UP = 4, _("Time to follow up")
    TO_SEND = 5, _("Approved, to send")
    TO_APPROVE = 6, _("Draft to approve")
    WAITING = 7, _("Waiting for the recipient")
    HELD = 8, _("Suspended")


DUE = tuple(need for need in Need if need < Need.WAITING)
URGENT = (Need.BOUNCED, Need.CAME_BACK, Need.UNCERTAIN, Need.OVERDUE)
SINCE = Coalesce("remind_at", "follows__remind_at", "created_at")
_ORDER = ("need", "-case__urgent", "-has_details", "since", "id")


def _need() -> models.Case:
    """Reappearances, holds and missed deadlines are each listed once, not looked up for every notice."""
    now, sent = timezone.now(), Q(state=NoticeState.SENT)
    unsent = Q(state__in=(NoticeState.DRAFT, NoticeState.APPROVED))
    back = Ask.objects.filter(
        round=0, holder__in=Holder.objects.filter(came_back_at__isnull=False, gone_at=None)
    )
    return models.Case(
        When(state=NoticeState.UNCERTAIN, then=Value(Need.UNCERTAIN)),
        When(case__in=Suspension.objects.values("case"), then=Value(Need.HELD)),
        When(unsent & Q(bounced_at__isnull=False), then=Value(Need.BOUNCED)),
        When(unsent & Q(pk__in=back.values("notice")), then=Value(Need.CAME_BACK)),
        When(
            (sent & Q(deadline_at__lte=now))
            | (unsent & Q(follows__in=Notice.objects.filter(deadline_at__lte=now))),
            then=Value(Need.OVERDUE),
        ),
        When(sent & Q(remind_at__lte=now), then=Value(Need.FOLLOW_UP)),
        When(state=NoticeState.APPROVED, then=Value(Need.TO_SEND)),
        When(unsent & Q(follows__isnull=False), then=Value(Need.FOLLOW_UP)),
        When(unsent, then=Value(Need.TO_APPROVE)),
        default=Value(Need.WAITING),
        output_field=models.IntegerField(),
    )


def _open(cases: CaseQuerySet, *first: Q) -> Any:
    # One expression, because SQLite works through the sides of an OR twice.
    is_open = models.Case(
        When(state=NoticeState.UNCERTAIN, then=Value(True)),
        When(state=NoticeState.SENT, then=escalation.still_pursued()),
        default=is_called_for(),
    )
    states = (NoticeState.DRAFT, NoticeState.APPROVED, NoticeState.UNCERTAIN, NoticeState.SENT)
    rows = Notice.objects.filter(*first, state__in=states, case__in=cases).filter(is_open)
    details = Ask.objects.filter(holder__finding__in=Finding.objects.filter(shows_details=True)).values(
        "notice"
    )
    has_details = ExpressionWrapper(Q(pk__in=details), models.BooleanField())
    return rows.alias(has_details=has_details).annotate(need=_need(), since=SINCE)


def notices(staff: Staff, needs: Iterable[Need] | None = None) -> NoticeQuerySet:
    """Each has `need`, and `since`: its deadline or reminder, or else when it was drafted."""
    rows = _open(Case.objects.visible_to(staff).working())
    return (rows if needs is None else rows.filter(need__in=list(needs))).order_by(*_ORDER)


def by_need(cases: CaseQuerySet, *, only_due: bool) -> dict[int, list[UUID]]:
    """In order. One pass over the open notices both counts them and says which are on a page."""
    now = timezone.now()
    # Most sent notices are simply waiting, which their dates alone tell.
    may_be_due = ~Q(state=NoticeState.SENT) | Q(remind_at__lte=now) | Q(deadline_at__lte=now)
    rows = _open(cases.working(), may_be_due if only_due else Q())
    found = defaultdict(list)
    for need, pk in rows.order_by(*_ORDER).values_list("need", "pk"):
        found[need].append(pk)
    return found


def needs_in(case: Case) -> dict[UUID, Need]:
    """Of its open notices, whatever the case's state."""
    return {pk: Need(need) for pk, need in _open(Case.objects.filter(pk=case.pk)).values_list("pk", "need")}


def unclear() -> FindingQuerySet:
    return Finding.objects.standing().order_by().filter(listing.unclear())
