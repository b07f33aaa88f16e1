"""Keeps what each piece of a long video has yielded, until the last is done."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.utils import timezone

from cases.models import Case
from matching.crawl import handoff
from matching.crawl.handoff import Media
from matching.digests import media_hash
from matching.models import MatchKind, PieceFrames, PieceMatch
from matching.review.pictures import Pictures
from matching.scan.matches import Match
from matching.vision.copies.videos import Frame, frames_from_bytes, frames_to_bytes
from matching.vision.video.appearances import join_moments
from protection.jobs.streams import Batch

# The pieces of a video whose search never ended, perhaps because its source was removed.
ABANDONED_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Searched:
    frames: list[Frame]
    # Only these are kept with the crawl's row: dense ones would show that a client appears.
    usual_frames: list[Frame]
    matches: list[Match]
    generation: int
    partial: bool
    faces: int = 0
    resume_at: float | None = None
    indexed_on: date | None = None
    faces_skipped: bool = False


def forget(hashes: list[str]) -> None:
    PieceFrames.objects.filter(media_hash__in=hashes).delete()
    PieceMatch.objects.filter(media_hash__in=hashes).delete()


def forget_abandoned() -> None:
    for model in (PieceFrames, PieceMatch):
        model.objects.filter(noted_at__lt=timezone.now() - ABANDONED_AFTER).delete()


def put_aside(batch: Batch[Media], media: Media, searched: Searched) -> None:
    assert searched.resume_at is not None
    key = media_hash(media.url)
    with batch.commit() as held:
        if not held:
            return
        cases = Case.objects.searchable().filter(pk__in=[match.case_id for match in searched.matches])
        allowed = set(cases.locked().values_list("pk", flat=True))
        if not media.resume_at:
            forget([key])
        usual = None if searched.frames == searched.usual_frames else frames_to_bytes(searched.usual_frames)
        PieceFrames.objects.create(
            media_hash=key,
            frames=frames_to_bytes(searched.frames),
            usual_frames=usual,
            partial=searched.partial,
        )
        PieceMatch.objects.bulk_create(
            PieceMatch(
                media_hash=key,
                case_id=match.case_id,
                score=match.score,
                seconds=match.seconds or 0,
                moments=match.moments,
                crop=match.pictures.crop,
                still=match.pictures.picture,
                view=match.pictures.view,
            )
            for match in searched.matches
            if match.case_id in allowed
        )
        handoff.resume_later(
            media,
            searched.resume_at,
            generation=searched.generation,
            faces=searched.faces,
            indexed_on=searched.indexed_on,
            faces_skipped=searched.faces_skipped,
        )


def with_earlier(media: Media, last: Searched) -> Searched:
    """The whole video, with one match for each client: their best, and all their moments."""
    if not media.resume_at:
        return last
    key = media_hash(media.url)
    pieces = list(PieceFrames.objects.filter(media_hash=key).order_by("pk"))
    earlier = (
        Match(
            row.case_id,
            MatchKind.FACE,
            row.score,
            pictures=Pictures(row.crop, row.still, row.view),
            seconds=row.seconds,
            moments=row.moments,
        )
        for row in PieceMatch.objects.filter(media_hash=key).iterator()
    )
    best = {match.case_id: match for match in last.matches}
    for match in earlier:
        other = best.get(match.case_id, match)
        moments = join_moments((start, end) for start, end in [*match.moments, *other.moments])
        best[match.case_id] = replace(max(match, other, key=lambda each: each.score), moments=moments)
    frames = [frame for piece in pieces for frame in frames_from_bytes(bytes(piece.frames))] + last.frames
    usual = [
        frame for piece in pieces for frame in frames_from_bytes(bytes(piece.usual_frames or piece.frames))
    ]
    return replace(
        last,
        frames=frames,
        usual_frames=usual + last.usual_frames,
        matches=list(best.values()),
        partial=last.partial or any(piece.partial for piece in pieces),
    )
