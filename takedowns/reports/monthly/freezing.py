"""Keeps each month's totals safe from erasure.

A finished month is counted once and stored. A case that is erased before that leaves its share in the month's
row, so no erasure changes any month, however long the server was off and however late the job runs.

The order of locks is: cases, the `Freeze` row, the audit log.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from cases.models import Case
from protection.audit import chain as audit
from protection.core.chunking import chunks
from protection.jobs import clock, ledger
from protection.jobs.models import Queue
from takedowns.models import Classification, Freeze, ImportedEnd, MonthTotals
from takedowns.reports.monthly import counting
from takedowns.reports.monthly.months import Month
from takedowns.reports.monthly.tally import Counts, MonthlyTally, added

JOB = "takedowns.freeze_months"
LOOK_EVERY = timedelta(minutes=10)
# Whether each try holds the lock. A count without it is repeated if an erasure or an import came between.
_TRIES = (False, False, True)


def first_open(freeze: Freeze) -> Month | None:
    return Month.of(freeze.first_open) if freeze.first_open else None


def stored(since: Month | None = None, until: Month | None = None) -> dict[Month, Counts]:
    rows = MonthTotals.objects.all()
    if since:
        rows = rows.filter(month__gte=since.first_day)
    if until:
        rows = rows.filter(month__lte=until.first_day)
    return {Month.of(row.month): row.counts for row in rows}


def _store(months: Mapping[Month, Counts]) -> None:
    """Nothing is kept below zero, which an import could reach by taking back what a month never held."""
    rows = [
        MonthTotals(month.first_day, counts={key: number for key, number in counts.items() if number > 0})
        for month, counts in months.items()
    ]
    for part in chunks(rows):
        MonthTotals.objects.bulk_create(
            part, update_conflicts=True, update_fields=["counts"], unique_fields=["month"]
        )


def add(months: Mapping[Month, Counts], sign: int = 1) -> None:
    """For a caller who holds the lock."""
    if months:
        before = stored(min(months), max(months))
        _store({month: added(before.get(month, {}), more, sign) for month, more in months.items()})


def locked() -> Freeze:
    freeze, is_first = Freeze.objects.select_for_update().get_or_create(pk=1)
    if is_first:
        add(counting.count_tombstones())
    return freeze


def written(freeze: Freeze) -> None:
    freeze.revision += 1
    freeze.save()


def current() -> Freeze:
    if freeze := Freeze.objects.first():
        return freeze
    with transaction.atomic():
        return locked()


def _count_open(freeze: Freeze, tally: MonthlyTally) -> dict[Month, Counts]:
    months = stored(first_open(freeze))
    for month, counts in counting.count(tally).items():
        months[month] = added(months.get(month, {}), counts)
    return months


def open_months() -> dict[Month, Counts]:
    """The totals of the months that are not frozen, as they stand now."""
    for holds_lock in _TRIES:
        with transaction.atomic() if holds_lock else nullcontext():
            freeze = locked() if holds_lock else current()
            months = _count_open(freeze, MonthlyTally(None, first_open(freeze), freeze.at))
        if current().revision == freeze.revision:
            break
    return months


def is_due() -> bool:
    """A freeze cannot be made good, so it waits while the clock is in doubt."""
    is_up_to_date = Freeze.objects.filter(first_open=Month.running().first_day).exists()
    return not is_up_to_date and clock.is_trusted()


def _try_freezing(seen: Freeze) -> None:
    tally = MonthlyTally(None, first_open(seen), seen.at)
    months = _count_open(seen, tally)
    with transaction.atomic():
        freeze = locked()
        if freeze.revision == seen.revision:
            finished = {month: counts for month, counts in months.items() if month < tally.running}
            _store(finished)
            freeze.first_open, freeze.at = tally.running.first_day, tally.now
            written(freeze)


@transaction.atomic
def _thaw() -> None:
    """A clock that ran ahead has frozen a month that is not over. What no case accounts for was erased."""
    freeze, running = locked(), Month.running()
    if (ahead := first_open(freeze)) and freeze.at and ahead > running:
        months = counting.count(MonthlyTally(None, running, running.start, now=freeze.at))
        add({month: counts for month, counts in months.items() if month < ahead}, sign=-1)
        freeze.first_open, freeze.at = running.first_day, running.start
        written(freeze)
        audit.record("monthly_report.thawed", actor=audit.Actor.SYSTEM, month=str(running))


def freeze_finished() -> None:
    for holds_lock in _TRIES:
        if not is_due():
            return
        with transaction.atomic() if holds_lock else nullcontext():
            freeze = locked() if holds_lock else current()
            if freeze.first_open and freeze.first_open > timezone.localdate():
                _thaw()
            else:
                _try_freezing(freeze)


@ledger.handler(JOB, Queue.CASEWORK, every=LOOK_EVERY)
def freeze_months(run: ledger.Run) -> None:
    freeze_finished()


ledger.only_when(JOB, is_due)


def erasing(case: Case) -> None:
    freeze = locked()
    add(counting.count(MonthlyTally([case.pk], first_open(freeze), freeze.at)))
    written(freeze)
    for model in (Classification, ImportedEnd):
        model.objects.filter(case=case).delete()
