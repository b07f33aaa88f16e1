"""All that scanning uses of the crawl.

Scanning registers three streams: `IMAGES` over `waiting_images`, `VIDEOS` over `waiting_videos`, and
`LOCATIONS` over `new_locations`. It passes the rows that `batch.commit()` yields to the functions here,
inside that transaction; each of them settles its rows.
"""

import io
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from matching.crawl import scratch
from matching.crawl.extraction import normalise
from matching.crawl.extraction.links.signed import unsigned
from matching.crawl.frontier import page_marks, scheduling
from matching.crawl.frontier.bulk import frontier_lock, save_all
from matching.crawl.frontier.discovery import page_key
from matching.crawl.frontier.scheduling import IMAGES, LOCATIONS, VIDEOS
from matching.crawl.models import Barred, Lap, Media, Page, Sighting, Source, VideoHashes, key_of
from matching.crawl.scratch import Lost
from matching.crawl.sources.approvals import propose_source
from matching.crawl.sources.coverage import Coverage, coverage, coverage_for
from matching.crawl.sweep import cursor, laps, needs
from protection.core.chunking import chunks
from protection.core.links import is_inline
from protection.jobs import dispatch, meters

__all__ = [
    "IMAGES",
    "LOCATIONS",
    "VIDEOS",
    "Coverage",
    "Lost",
    "Media",
    "Sighting",
    "coverage",
    "coverage_for",
    "propose_source",
]

Stage = Media.Stage
# Workers that do not share a store, or its key, would otherwise fetch the same file for ever.
MAX_LOSSES = 10
# Two batches, with those that are being analysed.
BACKLOG_IMAGES = 64
# Of the pictures whose closer search gave way to a backlog, so many are fetched again at a time.
OWED_AT_ONCE = 2000
_FRESH_START = {"resume_at": 0, "resume_generation": None, "resume_faces": 0, "resume_faces_skipped": False}
_RELEASED = {"attempts": 0, "lease": None, "scratch": "", **_FRESH_START}
_RESULT_FIELDS = (
    "generation",
    "first_generation",
    "faces",
    "faces_skipped",
    "fingerprint",
    "partly_searched",
    "digest",
    "indexed_on",
    "owes_closer_search",
)


@dataclass(frozen=True)
class AnalysedMedia:
    media: Media
    generation: int  # of the references that it was compared with
    faces: int
    fingerprint: bytes = b""
    partly_searched: bool = False
    digest: UUID | None = None
    frames: bytes = b""  # of a video
    indexed_on: date | None = None  # if all its faces are in the look-back index
    # A video's faces are compared as it is read, and may have been so before `generation`.
    faces_generation: int | None = None
    faces_skipped: bool = False  # for want of the models
    owes_closer_search: bool = False


def waiting_images() -> QuerySet[Media]:
    return Media.objects.filter(stage=Stage.IMAGE)


def waiting_videos() -> QuerySet[Media]:
    return Media.objects.filter(stage=Stage.VIDEO)


def images_pile_up() -> bool:
    """Whether analysis is behind the crawl, by count or by the room that the pictures take."""
    waiting = waiting_images().filter(due_at__isnull=False)[:BACKLOG_IMAGES]
    sizes = list(waiting.values_list("size", flat=True))
    return len(sizes) == BACKLOG_IMAGES or 2 * sum(sizes) > scratch.store().share(scratch.Area.IMAGES)


def fetch_for_closer_searches() -> None:
    """They go behind all other fetching."""
    owed = Media.objects.filter(owes_closer_search=True, stage=Stage.ANALYSED)
    owed = owed.exclude(source__in=scheduling.idle_sources()).order_by("-pk")
    if not images_pile_up() and (ids := list(owed.values_list("pk", flat=True)[:OWED_AT_ONCE])):
        with frontier_lock():
            cursor.queue(ids)


def read(media: Media) -> bytes:
    """Raises `Lost`; pass such rows to `mark_lost`."""
    return scratch.store().read(media.scratch, media.size)


def open_bytes(media: Media) -> io.BufferedReader:
    """A seekable file that holds little in memory. Opening it, or any read, may raise `Lost`."""
    return scratch.store().open(media.scratch, media.size)


def mark_analysed(results: Sequence[AnalysedMedia], current_generation: int) -> None:
    """Media that was compared at an older generation keeps its bytes and is analysed again.

    Of a long video, only the last piece is. Read `current_generation` in this transaction, under the lock
    that whoever opens a lap also takes.
    """
    now = timezone.now()
    outdated = [result.media for result in results if result.generation < current_generation]
    current = [result for result in results if result.generation >= current_generation]
    done = [_with_result(result) for result in current]
    save_all(done, _RESULT_FIELDS)
    videos = [VideoHashes(media=each.media, frames=each.frames) for each in current if each.frames]
    VideoHashes.objects.filter(media__in=[each.media for each in current if each.media.analysed_at]).delete()
    VideoHashes.objects.bulk_create(videos)
    _release(done, stage=Stage.ANALYSED, due_at=None, analysed_at=now, priority=scheduling.NEW, losses=0)
    if outdated:
        _rows(outdated).update(due_at=now, attempts=0, lease=None)
    if any(result.faces_skipped or result.media.resume_faces_skipped for result in current):
        laps.begin_face_gap()
    # The sweep passes over what is being analysed, so it would not come back for a client who came meanwhile.
    for media in done:
        if media.generation < current_generation and media.faces:  # type: ignore[operator]
            for_faces = laps.in_force().exclude(seeks=Lap.Seeks.COPIES)
            if any(needs.missed(lap, needs.Past.of(media)) for lap in for_faces):
                with frontier_lock():
                    cursor.queue([media.pk])


def _with_result(result: AnalysedMedia) -> Media:
    media = result.media
    generation = result.generation if result.faces_generation is None else result.faces_generation
    if media.resume_generation is not None:
        generation = min(generation, media.resume_generation)
    is_new, is_other = media.generation is None, media.digest not in (None, result.digest)
    if is_new or is_other or media.faces_skipped or media.priority != scheduling.SWEEP:
        media.first_generation = generation
    is_faceless = not (is_new or is_other or media.faces or media.faces_skipped or media.partly_searched)
    media.faces_skipped = (result.faces_skipped or media.resume_faces_skipped) and not is_faceless
    if is_new or is_other:
        media.indexed_on = _indexed_so_far(media, result.indexed_on) if is_new else None
    elif result.faces and not (media.faces or media.resume_faces):
        media.indexed_on = None  # only a closer search found them, and a file is indexed once
    media.generation, media.faces = generation, media.resume_faces + result.faces
    media.fingerprint, media.digest = result.fingerprint, result.digest
    media.owes_closer_search = result.owes_closer_search or None
    media.partly_searched = result.partly_searched or media.cut_short
    return media


def _indexed_so_far(media: Media, piece: date | None) -> date | None:
    """A video is in the index only if all its pieces are, and expires with the first."""
    return (piece and media.indexed_on) if media.resume_at else piece


def mark_failed(media: Sequence[Media], reason: str) -> None:
    """It is not fetched again unless `refetch` asks."""
    for row in media:
        meters.ERRORS.add(VIDEOS if row.stage == Stage.VIDEO else IMAGES, reason)
    _release(media, stage=Stage.FAILED, due_at=None, problem=reason[:32], priority=scheduling.NEW)


def give_up(media: Media, reason: str) -> None:
    """For `Stream.give_up`. The file may be sound, so it gets a code that the next pass tries again."""
    mark_failed([media], {"worker_lost": "worker_lost", "timed_out": "timeout"}.get(reason, "internal_error"))


def mark_lost(media: Sequence[Media]) -> None:
    """Its bytes are gone from the scratch store, so it is fetched again."""
    mark_failed([row for row in media if row.losses >= MAX_LOSSES], "scratch_lost")
    if again := [row for row in media if row.losses < MAX_LOSSES]:
        meters.ERRORS.add(
            IMAGES if again[0].stage == Stage.IMAGE else VIDEOS, "fetched_again", amount=len(again)
        )
        with frontier_lock():
            _release(again, stage=Stage.FETCH, due_at=timezone.now(), losses=F("losses") + 1)
            scheduling.wake_hosts(row.host_id for row in again)


def send_to_video(media: Sequence[Media]) -> None:
    """For a picture that turned out to move."""
    if _rows(media).update(stage=Stage.VIDEO, due_at=timezone.now(), attempts=0, lease=None):
        dispatch.wake(VIDEOS)


def resume_later(
    media: Media,
    seconds: float,
    *,
    generation: int,
    faces: int,
    indexed_on: date | None = None,
    faces_skipped: bool = False,
) -> None:
    """Sends a long video to the back of the queue; it comes back with `resume_at` set to `seconds`.

    `generation` and `faces` are this piece's. `mark_analysed` adds the last piece to the others.
    """
    _rows([media]).update(
        resume_at=seconds,
        indexed_on=_indexed_so_far(media, indexed_on) if media.generation is None else media.indexed_on,
        resume_generation=Least(Coalesce("resume_generation", generation), Value(generation)),
        resume_faces=F("resume_faces") + faces,
        resume_faces_skipped=media.resume_faces_skipped or faces_skipped,
        due_at=timezone.now(),
        attempts=0,
        lease=None,
    )


def refetch(*, urls: Iterable[str] = (), ids: Iterable[int] = (), urgent: bool = False) -> int:
    """Has known media fetched and analysed again, and returns how many items that is."""
    priority, count = scheduling.URGENT if urgent else scheduling.NEW, 0
    choices = [Q(key__in=chunk) for chunk in chunks(_keys(urls))] + [Q(pk__in=chunk) for chunk in chunks(ids)]
    with frontier_lock():
        for choice in choices:
            # What is waiting for analysis has just been fetched.
            rows = Media.objects.filter(choice).exclude(stage__in=Media.WAITING)
            count += rows.update(stage=Stage.FETCH, due_at=timezone.now(), priority=priority)
            scheduling.wake_hosts(rows.values_list("host", flat=True))
            scheduling.recount(rows.values_list("source", flat=True))
    return count


def page_urls(media: Iterable[Media]) -> dict[int, list[str]]:
    """For each item's id, the pages where it was seen, oldest first. Call it inside `batch.commit()`."""
    places: dict[int, dict[str, None]] = {row.pk: {} for row in media}
    for chunk in chunks(places):
        seen = Sighting.objects.filter(media__in=chunk).exclude(page__role=Page.Role.FRAME).order_by("pk")
        for media_id, url, final_url in seen.values_list("media", "page__url", "page__final_url"):
            places[media_id][final_url or url] = None
    return {media_id: list(urls) for media_id, urls in places.items()}


def new_locations() -> QuerySet[Sighting]:
    """Media that may have been analysed, seen on one more page: `row.media.url` on `row.page.address`.

    A place may come both from here and from `page_urls`, so noting it must be safe to repeat.
    """
    rows = Sighting.objects.exclude(media__stage__in=Media.WAITING).exclude(page__role=Page.Role.FRAME)
    return rows.select_related("media", "page")


def mark_noted(sightings: Iterable[Sighting]) -> None:
    Sighting.objects.filter(pk__in=[row.pk for row in sightings]).update(due_at=None, attempts=0, lease=None)


def bar(urls: Iterable[str]) -> None:
    """These files and pages are never fetched again. Only a hash of each address stays."""
    bar_keys(barring_keys(urls))


def barring_keys(urls: Iterable[str]) -> set[int]:
    """Each address as a file and as a page. One that names a post by its fragment is nothing we fetch."""
    listed = [url for url in urls if "#" not in url or is_inline(url)]
    pages = {page_key(url) for given in listed if (url := normalise(given, page=True))}
    return pages | _keys(listed) | _keys(unsigned(url) for url in map(_spelt, listed) if url)


def bar_keys(keys: Collection[int]) -> None:
    with frontier_lock():
        Barred.objects.bulk_create([Barred(key=key) for key in keys], ignore_conflicts=True)
        for chunk in chunks(keys):
            rows = Media.objects.filter(key__in=chunk)
            _drop_bytes(rows)
            rows.delete()
            Page.objects.filter(source__in=Source.objects.all(), key__in=chunk).delete()


def unbar(urls: Iterable[str]) -> None:
    """The files are found again in their sources' next passes."""
    keys = barring_keys(urls)
    with frontier_lock():
        if sum(Barred.objects.filter(key__in=chunk).delete()[0] for chunk in chunks(keys)):
            # Nothing says where they were, so every page must be read again.
            for source in Source.objects.exclude(passes=0):
                page_marks.mark_all(source, page_marks.PageMark.UNREAD)
            refetch(ids=Media.objects.filter(problem="barred").values_list("pk", flat=True))


def is_barred(url: str) -> bool:
    return Barred.objects.filter(key__in=Barred.keys_of(url)).exists()


def analysed_count() -> int:
    return Media.objects.filter(analysed_at__isnull=False).count()


def _keys(urls: Iterable[str]) -> set[int]:
    return {key_of(url) for given in urls if (url := _spelt(given))}


def _spelt(url: str) -> str | None:
    return url if is_inline(url) else normalise(url)


def _rows(media: Iterable[Media]) -> QuerySet[Media]:
    return Media.objects.filter(pk__in=[row.pk for row in media])


def _release(media: Sequence[Media], **fields: object) -> None:
    if media:
        _drop_bytes(media)
        _rows(media).update(**_RELEASED, **fields)


def _drop_bytes(media: Iterable[Media]) -> None:
    # If this fails, the sweep for orphans takes them.
    items = [(row.scratch, row.size) for row in media]
    transaction.on_commit(lambda: scratch.store().delete(items), robust=True)
