"""Keeps each source's counts, so that a page takes no longer for a million files than for a thousand."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Case, Min, QuerySet, Value, When
from django.utils import timezone

from matching.crawl.models import Arrears, Census, Lap, Media, Page, Source
from matching.crawl.sources import counting
from matching.crawl.sources.counting import SourceCounts
from matching.crawl.sweep import laps
from protection.jobs.streams import Batch

# Up to this many pages, and as many files, a page counts for itself and is exact.
COUNTED_AT_ONCE = 2000
# A census rests this many times as long as it took, which keeps counting to 5% of a core.
REST_FACTOR = 20
LEAST_REST = timedelta(seconds=5)
# Work that waits, perhaps for a host or for the models, is looked at again after this at the latest.
LONGEST_REST = timedelta(minutes=15)


@dataclass(frozen=True)
class Counted:
    counts: SourceCounts
    arrears: Arrears | None = None
    # The laps of the owner that are newer than the count.
    unseen: Sequence[Lap] = ()
    at: datetime | None = None  # None for a count made just now
    found_since: int = 0


def _is_few(rows: QuerySet[Page] | QuerySet[Media]) -> bool:
    return not rows.values("source")[COUNTED_AT_ONCE : COUNTED_AT_ONCE + 1]


def now(sources: Sequence[Source], owner: str, own_laps: Sequence[Lap]) -> dict[UUID, Counted]:
    tallies = counting.count([source.pk for source in sources], own_laps)
    return {pk: Counted(tally.counts, tally.arrears.get(owner)) for pk, tally in tallies.items()}


def latest(sources: Sequence[Source], owner: str, own: Sequence[Lap]) -> dict[UUID, Counted]:
    """The counts of these sources, and what is left in each for `own`, the laps of `owner`."""
    ids = [source.pk for source in sources]
    if all(_is_few(model.objects.filter(source__in=ids)) for model in (Media, Page)):
        return now(sources, owner, own)
    taken = {row.source_id: row for row in Census.objects.filter(source__in=ids, counted_at__isnull=False)}
    arrears = {row.source_id: row for row in Arrears.objects.filter(owner=owner)} if own else {}
    counted = {}
    for source in sources:
        row = taken.get(source.pk) or Census(counts={})
        counts = SourceCounts(**row.counts or {})
        unseen = [
            lap for lap in own if (lap.before or 0) > row.generation and lap.source_id in (None, source.pk)
        ]
        found_since = max(0, source.media_found - counts.media_found)
        counted[source.pk] = Counted(counts, arrears.get(source.pk), unseen, row.counted_at, found_since)
    return counted


def ensure_all() -> None:
    approved = Source.objects.filter(state__in=(Source.State.ACTIVE, Source.State.PAUSED), census=None)
    Census.objects.bulk_create([Census(source=source) for source in approved], ignore_conflicts=True)


def give_up(census: Census, _reason: str) -> None:
    Census.objects.filter(pk=census.pk).update(due_at=timezone.now() + LONGEST_REST)


def _is_busy(source: Source) -> bool:
    stages = [*Media.WAITING, *([Media.Stage.FETCH] if source.state == Source.State.ACTIVE else [])]
    return Media.objects.filter(source=source, stage__in=stages).exists()


def _save_arrears(source: Source, found: dict[str, Arrears]) -> None:
    def figures(row: Arrears) -> tuple[object, ...]:
        return row.files, row.crops, row.searched_at

    stored = {row.owner: row for row in Arrears.objects.filter(source=source)}
    same = {
        owner for owner, row in stored.items() if owner in found and figures(row) == figures(found[owner])
    }
    Arrears.objects.filter(pk__in=[row.pk for owner, row in stored.items() if owner not in same]).delete()
    Arrears.objects.bulk_create([row for owner, row in found.items() if owner not in same], batch_size=200)


def take(batch: Batch[Census]) -> None:
    (census,) = batch.rows
    began = time.monotonic()
    # In this order, whatever changes during the count leads to another.
    Census.objects.filter(pk=census.pk).update(changed=False)
    source = Source.objects.get(pk=census.source_id)
    busy, open_laps = _is_busy(source), list(laps.in_force())
    tally = counting.count([source.pk], open_laps)[source.pk]
    tally.counts.media_found = source.media_found
    moment = timezone.now()
    not_before = moment + max(LEAST_REST, timedelta(seconds=REST_FACTOR * (time.monotonic() - began)))
    again = not_before
    if (
        census.counted_at
        and not census.changed
        and SourceCounts(**census.counts or {}).settled == tally.counts.settled
    ):
        again = max(not_before, moment + min(2 * (moment - census.counted_at), LONGEST_REST))
    with batch.commit() as held:
        if not held:
            return
        _save_arrears(source, tally.arrears)
        batch.finish(
            held,
            counts=asdict(tally.counts),
            counted_at=moment,
            generation=max([census.generation, *(lap.before or 0 for lap in open_laps)]),
            not_before=not_before,
        )
        Census.objects.filter(pk=census.pk).update(
            due_at=Case(When(changed=True, then=Value(not_before)), default=Value(again) if busy else None)
        )
    if open_laps:
        laps.close_finished(Census.objects.aggregate(least=Min("generation"))["least"])
