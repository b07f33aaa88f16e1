"""Counts sources' pages and files. It reads every row, so pages ask `census` instead."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain
from uuid import UUID

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.db.models.lookups import Exact

from matching.crawl.fetching.problems import worth_another_try
from matching.crawl.frontier import scheduling
from matching.crawl.models import Arrears, Lap, Media, Page
from matching.crawl.models.frontier import UNREAD
from matching.crawl.sweep import needs
from matching.crawl.sweep.needs import FileNeed, Hashed, Past

# Files that were not fetched for one of these reasons may still be online, unsearched.
_KEPT_OUT = Q(problem__in=("http_401", "http_403", "http_451", "encrypted_stream", "too_large"))
# Any other file is being fetched or analysed for some reason, and counts as unsearched until it has been.
_SETTLED = Q(generation__isnull=False) & (Q(stage=Media.Stage.ANALYSED) | Q(priority=scheduling.SWEEP))

# SQLite groups rows by sorting them in memory.
SORTED_AT_ONCE = 1_000_000

# A problem's code, how many rows have it, and the id of one. An address would outlive its being barred.
FaultCount = tuple[str, int, int]


@dataclass
class SourceCounts:
    pages_known: int = 0
    pages_read: int = 0
    pages_waiting: int = 0
    pages_with_media: int = 0
    pages_unread: int = 0
    media_known: int = 0
    media_waiting: int = 0
    media_searched: int = 0
    media_partly_searched: int = 0
    page_faults: list[FaultCount] = field(default_factory=list)
    media_faults: list[FaultCount] = field(default_factory=list)
    # Without the files that are gone or do not decode.
    searchable: int = 0
    settled: int = 0
    with_faces: int = 0
    faces_skipped: int = 0
    pictures: int = 0
    unhashed: int = 0
    analysed_at: str | None = None
    # On the host that has most, for all laps together: the files to fetch, and those to check for crops.
    most_to_fetch: int = 0
    most_crops: int = 0
    # The source's own count at that moment, by which later finds can be told.
    media_found: int = 0


@dataclass(frozen=True)
class SourceTally:
    counts: SourceCounts
    arrears: dict[str, Arrears]


@dataclass
class _Group:
    hosts: Counter[int] = field(default_factory=Counter)
    files: int = 0
    latest: datetime | None = None


def _faults(rows: QuerySet[Page] | QuerySet[Media]) -> Iterable[tuple[UUID, FaultCount]]:
    groups = rows.exclude(problem="").values_list("source", "problem").annotate(n=Count("pk"), one=Min("pk"))
    return ((source, (code, count, one)) for source, code, count, one in groups.order_by("-n"))


def _totals(source_ids: Collection[UUID]) -> dict[UUID, SourceCounts]:
    pages, media = Page.objects.filter(source__in=source_ids), Media.objects.filter(source__in=source_ids)
    is_page = Q(role__in=(Page.Role.PAGE, *Page.SHOWN_IN_OTHERS))
    of_pages = pages.values("source").annotate(
        pages_known=Count("pk", filter=is_page),
        pages_read=Count("fetched_at", filter=is_page & Q(problem="")),
        pages_waiting=Count("due_at"),
        pages_with_media=Count("pk", filter=Q(has_content=True)),
        pages_unread=Count("pk", filter=UNREAD),
    )
    missed = _KEPT_OUT | worth_another_try(by_hand=False)
    of_media = media.values("source").annotate(
        media_known=Count("pk"),
        media_waiting=Count("due_at"),
        media_searched=Count("pk", filter=Q(stage=Media.Stage.ANALYSED)),
        media_partly_searched=Count("pk", filter=Q(partly_searched=True)),
        searchable=Count("pk", filter=~Q(stage=Media.Stage.FAILED) | missed),
    )
    totals = {pk: SourceCounts() for pk in source_ids}
    for row in (*of_pages, *of_media):
        vars(totals[row.pop("source")]).update(row)
    for source_id, fault in _faults(pages):
        totals[source_id].page_faults.append(fault)
    for source_id, fault in _faults(media):
        totals[source_id].media_faults.append(fault)
    return totals


def _groups(source_ids: Collection[UUID], laps: Sequence[Lap], known: int) -> dict[UUID, dict[Past, _Group]]:
    """The settled files, grouped so that no lap can tell those of one group apart."""
    edges = sorted({0, *(lap.since for lap in laps), *(lap.before or 0 for lap in laps)})
    firsts = sorted({0, *(lap.since for lap in laps if lap.new_only)})
    days = sorted({date.min, *(lap.indexed_from for lap in laps if lap.indexed_from)})
    rows = Media.objects.filter(_SETTLED, source__in=source_ids).exclude(stage=Media.Stage.FAILED)
    parts = 1 + known // SORTED_AT_ONCE
    counted = needs.with_past(rows).values_list("source", "host", *Past._fields)
    counted = counted.annotate(Count("pk"), Max("analysed_at"))
    groups: dict[UUID, dict[Past, _Group]] = defaultdict(lambda: defaultdict(_Group))
    for source, host, generation, first, has_face, day, hashed, skipped, files, latest in chain.from_iterable(
        counted.filter(Exact(F("pk") % parts, part)) for part in range(parts)
    ):
        past = Past(
            edges[bisect_right(edges, generation) - 1],
            firsts[bisect_right(firsts, first) - 1],
            has_face,
            day and days[bisect_right(days, day) - 1],
            hashed,
            skipped,
        )
        group = groups[source][past]
        group.hosts[host] += files
        group.files += files
        group.latest = _latest([group.latest, latest])
    return groups


def _latest(moments: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, moments), default=None)


def _arrears(source_id: UUID, owner: str, laps: Sequence[Lap], groups: dict[Past, _Group]) -> Arrears:
    left = Arrears(source_id=source_id, owner=owner, files=0, crops=0)
    for past, group in groups.items():
        need = needs.need(laps, past, source_id)
        if need > FileNeed.CROPS:
            left.files += group.files
        else:
            left.crops += group.files if need else 0
            left.searched_at = _latest([left.searched_at, group.latest])
    return left


def count(source_ids: Collection[UUID], laps: Sequence[Lap]) -> dict[UUID, SourceTally]:
    by_owner: dict[str, list[Lap]] = defaultdict(list)
    for lap in laps:
        by_owner[lap.owner].append(lap)
    totals, tallies = _totals(source_ids), {}
    settled = _groups(source_ids, laps, sum(counts.media_known for counts in totals.values()))
    for source_id, counts in totals.items():
        groups = settled.get(source_id, {})
        by_need: dict[FileNeed, Counter[int]] = defaultdict(Counter)
        for past, group in groups.items():
            counts.settled += group.files
            counts.with_faces += group.files * past.has_face
            counts.faces_skipped += group.files * past.faces_skipped
            counts.pictures += group.files * (past.hashed == Hashed.PICTURE)
            counts.unhashed += group.files * (past.hashed == Hashed.NOT)
            by_need[needs.need(laps, past, source_id)] += group.hosts
        latest = _latest(group.latest for group in groups.values())
        counts.analysed_at = latest.isoformat() if latest else None
        counts.most_to_fetch = max(by_need[FileNeed.FETCH].values(), default=0)
        counts.most_crops = max(by_need[FileNeed.CROPS].values(), default=0)
        owed = (_arrears(source_id, owner, own, groups) for owner, own in by_owner.items())
        tallies[source_id] = SourceTally(
            counts, {left.owner: left for left in owed if left.files or left.crops}
        )
    return tallies
