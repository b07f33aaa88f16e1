"""Notices when the clock jumps. Nothing may be destroyed by a date that nobody vouches for.

A long stop and a wrong clock look the same from here, so the length of the gap decides. When the clock is put
back, whatever was scheduled by it is brought forward by as much.
"""

import logging
from datetime import datetime, timedelta

from django.apps import apps
from django.db import transaction
from django.db.models import F, Max, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from protection.audit import chain as audit
from protection.audit.models import Entry
from protection.core.hooks import Hook
from protection.jobs.models import Clock, CurrentGear, Lease, Leased, Totals, Worker

logger = logging.getLogger(__name__)

# Longer than any holiday for which an office is switched off.
LONGEST_GAP = timedelta(days=31)
# Machines' clocks differ a little, and time services step them.
TOLERANCE = timedelta(minutes=2)
# While the clock runs evenly, the readings in between are only remembered.
STORE_EVERY = timedelta(minutes=5)

# The clock was put back by this much.
put_back: Hook[[timedelta], None] = Hook()
# The clock was far behind, and has been corrected. Dates between these two moments are too early.
was_behind: Hook[[datetime, datetime], None] = Hook()

# A stored reading, and the latest that this process took after it.
_unstored: dict[datetime, datetime] = {}


def _remembered() -> Clock:
    """Before the first look, the audit log knows when the installation last ran."""
    if clock := Clock.objects.first():
        return clock
    now = timezone.now()
    last = Entry.objects.order_by("-sequence").values_list("at", flat=True).first() or now
    return Clock(pk=1, seen_at=Entry.objects.aggregate(at=Max("at"))["at"] or now, trusted_at=last)


def trusted_at() -> datetime:
    return _remembered().trusted_at


def is_trusted() -> bool:
    """Ask before anything that a date alone sets off and that cannot be undone."""
    clock, now = _remembered(), timezone.now()
    return abs(now - clock.trusted_at) <= LONGEST_GAP and clock.behind_from is None


def bring_forward(rows: QuerySet, field: str, by: timedelta) -> None:
    """For moments that lie ahead. Which of them the wrong clock set is not known, so some come early."""
    now = timezone.now()
    rows.filter(**{f"{field}__gt": now}).update(**{field: Greatest(F(field) - by, Value(now))})


def _heal(by: timedelta) -> None:
    logger.warning("The clock was put back by %d seconds", by.total_seconds())
    for model in apps.get_models():
        if issubclass(model, Leased):
            bring_forward(model._default_manager.all(), "due_at", by)
    bring_forward(Lease.objects.all(), "expires_at", by)
    bring_forward(Worker.objects.all(), "seen_at", by)
    bring_forward(CurrentGear.objects.all(), "confirmed_at", by)
    Totals.objects.update(pulses={})
    put_back(by)


def _last_seen(clock: Clock) -> datetime:
    return _unstored.get(clock.seen_at, clock.seen_at)


def _runs_evenly(clock: Clock, now: datetime) -> bool:
    was_trusted = clock.trusted_at == clock.seen_at and clock.behind_from is None
    return was_trusted and _last_seen(clock) <= now < clock.seen_at + STORE_EVERY


def observe() -> bool:
    """Notes the time, mends what a corrected clock left behind, and says whether it can be trusted."""
    global _unstored
    stored, now = Clock.objects.first(), timezone.now()
    if stored is None:
        Clock.objects.bulk_create([_remembered()], ignore_conflicts=True)
    elif _runs_evenly(stored, now):
        _unstored = {stored.seen_at: now}
        return True
    with transaction.atomic():
        clock, now = Clock.objects.select_for_update().get(), timezone.now()
        clock.seen_at = _last_seen(clock)
        if now < clock.seen_at - TOLERANCE:
            _heal(clock.seen_at - now)
        if now < clock.trusted_at - LONGEST_GAP:
            clock.behind_from = min(clock.behind_from or now, now)
        elif clock.behind_from:
            was_behind(clock.behind_from - TOLERANCE, clock.seen_at + TOLERANCE)
            clock.behind_from = None
        if trusted := abs(now - clock.trusted_at) <= LONGEST_GAP:
            clock.trusted_at = now
        clock.seen_at = now
        clock.save()
    return trusted


@transaction.atomic
def confirm(*, actor: audit.AuditSubject) -> None:
    """A person says that the clock is right."""
    if not observe():
        gap = timezone.now() - trusted_at()
        Clock.objects.update(trusted_at=timezone.now(), behind_from=None)
        audit.record("clock.confirmed", actor=actor, days=gap.days)
