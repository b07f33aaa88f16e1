"""The one way in which a frozen month changes: an import adds history to it, and the report says so."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from cases.models import Case
from takedowns.models import Amendment
from takedowns.reports.monthly import counting, freezing, imported
from takedowns.reports.monthly.months import Month
from takedowns.reports.monthly.tally import Counts, MonthlyTally, added


def _amend(changes: Mapping[Month, Counts], source: UUID) -> None:
    freezing.add(changes)
    earlier = {Month.of(row.month): row.counts for row in Amendment.objects.filter(source=source)}
    rows = [
        Amendment(
            month=month.first_day,
            source=source,
            at=timezone.now(),
            counts=added(earlier.get(month, {}), more),
        )
        for month, more in changes.items()
    ]
    Amendment.objects.bulk_create(
        rows, update_conflicts=True, update_fields=["at", "counts"], unique_fields=["source", "month"]
    )


@contextmanager
def amending(
    case_ids: Iterable[UUID], *, source: UUID, page_keys: Collection[str] | None = None
) -> Iterator[None]:
    """Adds to the frozen months whatever the block changes in the history of these cases.

    The block may create them. Blocks with the same `source` share one amendment a month. Only the difference
    is added: counting a month again would lose the people who have been erased.

    `page_keys` promises that the block touches findings on those pages only. Without it, a case that comes in
    many blocks is read whole for each.
    """
    ids = list(case_ids)
    with transaction.atomic():
        # The cases first, in the order that an erasure takes.
        list(Case.objects.filter(pk__in=ids).locked().values("pk"))
        freezing.locked()
        freezing.freeze_finished()
        scope = MonthlyTally(ids, page_keys=page_keys)
        known, before = imported.look(scope), counting.count(scope)
        yield
        imported.note(scope, known)
        after = counting.count(MonthlyTally(ids, page_keys=page_keys, now=scope.now))
        differences = {
            month: difference
            for month in {*before, *after}
            if (difference := added(after.get(month, {}), before.get(month, {}), sign=-1))
        }
        if differences:
            freeze = freezing.locked()
            if first_open := freezing.first_open(freeze):
                _amend({month: counts for month, counts in differences.items() if month < first_open}, source)
            freezing.written(freeze)
