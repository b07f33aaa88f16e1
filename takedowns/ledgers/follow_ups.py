"""Lets an imported ledger's overdue follow-ups into the queue, no faster than staff deal with them."""

from datetime import timedelta

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from cases.casework import long_actions
from cases.models import Case, ConsentKind
from protection.jobs import ledger as jobs
from protection.jobs.models import Queue
from takedowns.checks import schedule
from takedowns.models import UNSENT, Ledger, Notice, PastRequest, Suspension
from takedowns.notices import escalation

JOB = "takedowns.release_follow_ups"


def _workable() -> QuerySet[Notice]:
    cases = (
        Case.objects.working()
        .consenting(ConsentKind.REMOVAL)
        .exclude(pk__in=Suspension.objects.values("case"))
    )
    return Notice.objects.filter(case__in=cases)


def waiting() -> QuerySet[Notice]:
    """Those whose turn is still to come. One of a paused or ended case joins them when that is resumed."""
    return _workable().filter(escalation.still_pursued(), past__is_waiting=True, remind_at=None)


def _room() -> int:
    """So many a day, and fewer while earlier ones are still on the desk."""
    has_waiting = Exists(PastRequest.objects.filter(ledger=OuterRef("pk"), is_waiting=True))
    pace = Ledger.objects.filter(has_waiting).aggregate(most=Max("follow_ups_a_day"))["most"] or 0
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    today = PastRequest.objects.filter(released_at__gte=midnight).count()
    has_draft = Exists(Notice.objects.filter(follows=OuterRef("pk"), state__in=UNSENT))
    released = _workable().filter(past__released_at__isnull=False)
    on_desk = released.filter(Q(has_draft) | Q(escalation.still_pursued())).count()
    return max(0, pace - max(today, on_desk))


jobs.only_when(JOB, lambda: PastRequest.objects.filter(is_waiting=True).exists())


@jobs.handler(JOB, Queue.CASEWORK, every=timedelta(hours=1))
def release(run: jobs.Run) -> None:
    """The latest requests go first: theirs are the likeliest to be still up, and to be remembered."""
    steps, room = long_actions.Steps(run.step), _room()
    for found in list(waiting().select_related("case").only("case").order_by("-sent_at", "pk")[:room]):
        with steps.holding(found.case):
            if notice := waiting().filter(pk=found.pk).first():
                now = timezone.now()
                Notice.objects.filter(pk=notice.pk).update(remind_at=now)
                PastRequest.objects.filter(notice=notice).update(is_waiting=False, released_at=now)
                # Whatever has gone meanwhile then leaves the draft by itself.
                schedule.check_soon(notice.findings.not_gone().filter(checked_at=None))
                jobs.enqueue("takedowns.follow_up")
