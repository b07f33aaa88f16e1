"""Searches the hashes of all analysed files for newly watched pictures and videos, in one reading for all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from django.db.models import QuerySet

from matching.crawl.models import Lap
from matching.crawl.sweep import laps, stored
from matching.digests import lap_owner
from matching.models import Enrolment, Watched
from matching.search import look_ups
from matching.stops.hashes import Hashes
from matching.vision.copies import Fingerprint, Frame, frames_from_bytes
from matching.vision.copies.fingerprints import hashes_in
from matching.vision.copies.videos import fingerprints_in
from protection.jobs import ledger


def _entries(waiting: dict[UUID, list[Lap]]) -> Iterator[tuple[int, Sequence[Frame], bool]]:
    """Each with the id of its lap. A gap is searched for the whole list, any other for its additions."""
    for case_id, own in waiting.items():
        for lap in own:
            rows = Watched.objects.in_use().filter(case=case_id).only("case_id", "frames", "is_video")
            for row in (rows if lap.since else rows.filter(generation=lap.before)).iterator(200):
                yield lap.pk, frames_from_bytes(row.frames), row.is_video


def hits(sought: Hashes[int], since: int, before: int) -> Iterable[tuple[int, set[int]]]:
    """The id of each file that is like something sought, and that thing's owners."""
    for rows in stored.pictures(since, before):
        hashes, places = hashes_in([data for _, data in rows])
        for place in sorted(set(places[sought.near(hashes)].tolist())):
            pk, data = rows[place]
            if owners := sought.like([Frame(0, Fingerprint.from_bytes(bytes(data)))], is_video=False):
                yield pk, owners
    for pk, data in stored.videos(since, before):
        hashes, _places = hashes_in([fingerprint for _, fingerprint in fingerprints_in(data)])
        if sought.near(hashes).any() and (owners := sought.like(frames_from_bytes(data), is_video=True)):
            yield pk, owners


def unsearched() -> QuerySet[Lap]:
    return laps.in_force().filter(seeks=Lap.Seeks.COPIES, looked_up=False)


def search(run: ledger.Run) -> None:
    if not (chosen := list(unsearched())):
        return
    cases = {lap_owner(pk): pk for pk in Enrolment.objects.values_list("case", flat=True)}
    waiting: dict[UUID, list[Lap]] = defaultdict(list)
    for lap in chosen:
        if lap.owner in cases:
            waiting[cases[lap.owner]].append(lap)
        else:
            lap.delete()
    since, before = min(lap.since for lap in chosen), max(lap.before or 0 for lap in chosen)
    found: dict[int, list[int]] = defaultdict(list)
    for media_id, lap_ids in hits(Hashes(_entries(waiting)), since, before):
        for lap_id in lap_ids:
            found[lap_id].append(media_id)
    for case_id, own in waiting.items():
        for lap in own:
            # A client who withdrew meanwhile has nothing fetched. Their lap is searched if they return.
            if laps.in_force().filter(pk=lap.pk).exists():
                look_ups.fetch_hits(run, case_id, stored.by_id(found[lap.pk]), [lap])
                with run.step():
                    laps.finish_look_up(lap)
