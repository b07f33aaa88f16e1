"""Fetches and describes one file of a post, and records it as a candidate."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from django.db import transaction
from django.utils import timezone

from cases.models import Case
from matching import engine
from matching.crawl import handoff
from matching.crawl.fetching.results import Problem
from matching.crawl.models import Media
from matching.crawl.post_files import PostVisit
from matching.crawl.sweep import stored
from matching.digests import content_hash
from matching.models import Candidate, Lead, Search
from matching.occurrences import HEAD_BYTES, Bond, Links, Occurrence, digests_of
from matching.review import pictures
from matching.review.pictures import Pictures
from matching.scan import stopped, videos
from matching.scan.candidates import MatchRecorder
from matching.scan.matches import Match, ScannedFile
from matching.search.interruptions import again_while_killed
from matching.traits import SMALLEST_SIDE
from matching.vision.copies import Frame, frames_from_bytes
from matching.vision.results import Analysis, Face, Failure
from protection.jobs.streams import Batch


@dataclass(frozen=True)
class PostFile:
    media: Media
    item: ScannedFile
    occurrence: Occurrence
    pictures: Pictures
    # Of a video, those of its first piece. They are compared and forgotten.
    faces: tuple[Face, ...]


_Seen = tuple[list[Frame], tuple[Face, ...], Pictures]


def _picture(data: bytes, for_sheet: bool) -> _Seen | bool:
    """True for one that moves."""
    analyse = partial(engine.analyser().analyse_images, [data], faces=for_sheet, closely=True)
    found = again_while_killed(lambda: analyse()[0])
    if not isinstance(found, Analysis) or found.moving or not found.fingerprint:
        return isinstance(found, Analysis)
    if max(found.width, found.height) < SMALLEST_SIDE:
        return False
    return [Frame(0, found.fingerprint)], found.faces, pictures.render(data, None, blurred=for_sheet)


def _video(content: IO[bytes], media: Media, for_sheet: bool) -> _Seen | None:
    piece = again_while_killed(partial(engine.analyser().analyse_video, content, faces=for_sheet))
    if isinstance(piece, Failure) or max(piece.width, piece.height) < SMALLEST_SIDE:
        return None
    whole = stored.frames_of(media)
    frames = frames_from_bytes(whole) if whole else [Frame(*frame) for frame in piece.frames]
    faces = tuple(track.face for track in piece.tracks)
    return frames, faces, videos.still_of(content, frames, blurred=for_sheet)


def examine(visit: PostVisit, media: Media, *, for_sheet: bool, is_last_try: bool) -> PostFile | None:
    """None for what is gone, or is no picture of anybody. Only a sheet's files need their faces found."""
    try:
        with visit.file(media) as file:
            sha256 = videos.digest_of(file.content)
            file.content.seek(0)
            head = file.content.read(HEAD_BYTES)
            seen = file.is_video or _picture(head + file.content.read(), for_sheet)
            is_video = seen is True
            described = _video(file.content, media, for_sheet) if is_video else seen
    except Problem as problem:
        if problem.passing and not is_last_try:
            raise
        return None
    if not isinstance(described, tuple):
        return None
    frames, faces, drawn = described
    item = ScannedFile(media.url, content_hash(sha256), frames, is_video)
    links = Links({media.url: Bond.SAME}, {item.content_hash: Bond.SAME, **digests_of(head)})
    return PostFile(media, item, Occurrence(links, frames=frames, is_video=is_video), drawn, faces)


@contextmanager
def recording(batch: Batch[Lead]) -> Iterator[MatchRecorder | None]:
    """Yields None if the lead has gone meanwhile, or has to wait because its case was paused."""
    (lead,) = batch.rows
    with transaction.atomic():
        # The case comes first, as it does for whoever deletes a lead.
        recorder = MatchRecorder([lead.case_id])
        with batch.commit() as held:
            Search.locked()
            if held and not Case.objects.searchable().filter(pk=lead.case_id).exists():
                batch.defer(held, timezone.now())
                held = []
            yield recorder if held else None
            recorder.announce()


def record(recorder: MatchRecorder, file: PostFile, match: Match) -> Candidate | None:
    """With every page that shows it. What is part of a stopped item becomes nobody's candidate."""
    pages = handoff.page_urls([file.media])[file.media.pk]
    if not pages or stopped.catch(file.occurrence, pages, [match]):
        return None
    return recorder.record(file.item, pages, replace(match, pictures=file.pictures))
