"""The one question that every way in asks of a picture or video: is it part of a stopped item?"""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from cases import minors
from cases.models import Case, MinorStop
from matching.models import StoppedRow
from matching.occurrences import Bond, Links, Occurrence, digests_of
from matching.stops import hashes, records
from matching.stops.item import Item
from matching.traits import as_frames, picture_traits, video_traits


def items_of(occurrence: Occurrence) -> set[UUID]:
    """The items that it may belong to. It only reads."""
    by_address = minors.items_at([*occurrence.links.urls, *occurrence.bare_page, *occurrence.shows])
    by_row = StoppedRow.objects.filter(row__in=list(occurrence.links.rows)).values_list("item", flat=True)
    return hashes.stopped().items_like(occurrence).union(by_address, by_row)


@transaction.atomic
def catch(*occurrences: Occurrence) -> bool:
    """Stops what belongs to a stopped item, and lists its addresses there. Says whether anything did."""
    caught = False
    for item_id in sorted(set().union(*map(items_of, occurrences))):
        item = Item.load(item_id)
        if [occurrence for occurrence in occurrences if item.admit(occurrence)]:
            item.follow()
            records.save(item)
            caught = True
    return caught


def add(item_id: UUID, links: Links) -> None:
    """For what a person has said is part of the item. Call it in a transaction."""
    item = Item.load(item_id)
    item.add(links)
    item.follow()
    records.save(item)


def begin_with(stop: MinorStop, rows: Iterable[UUID]) -> None:
    """For a new stop of an item that has no address: these rows of its case are the item."""
    StoppedRow.objects.bulk_create(
        StoppedRow(item=stop.pk, case_id=stop.case_id, row=row, certain=True) for row in rows
    )


def stopped_rows(item_id: UUID) -> dict[UUID, bool]:
    """Each row of the item, and whether it is certainly part of it."""
    return dict(StoppedRow.objects.filter(item=item_id).values_list("row", "certain"))


def is_stopped(row: UUID) -> bool:
    return StoppedRow.objects.filter(row=row).exists()


def to_purge(case: Case) -> QuerySet[StoppedRow]:
    """The case's rows whose stored copies only a legal hold can keep."""
    purging = MinorStop.objects.filter(purge=True).values("pk")
    return StoppedRow.objects.filter(case=case, certain=True, item__in=purging)


def catch_file(case_id: UUID, data: bytes, *, is_video: bool = False, url: str = "") -> bool:
    """Whether these bytes are part of an item that may show a minor. If so, `url` is now stopped too.

    Call it outside any transaction.
    """
    if not hashes.stopped():
        return False
    traits = video_traits(data) if is_video else picture_traits(data)
    links = Links({url: Bond.SAME} if url else {}, digests_of(data))
    frames = as_frames(traits.fingerprints if traits else ())
    return catch(Occurrence(links, case_id=case_id, frames=frames, is_video=is_video))
