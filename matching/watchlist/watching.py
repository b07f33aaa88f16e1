"""A case's watch list: the pictures and videos whose copies are searched for."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from cases.models import Case
from matching.models import CandidateState, Watched
from matching.search import enrolment, targets
from matching.stops.hashes import Hashes
from matching.vision.copies import Fingerprint, Frame, KeypointIndex, Keypoints, frames_from_bytes
from matching.vision.copies.videos import frames_to_bytes

Frames = Sequence[tuple[float, Fingerprint]]


def entry(
    case: Case, frames: Frames, *, is_video: bool, origin: UUID | None, keypoints: Keypoints | None = None
) -> Watched:
    """An imported hash, which has no origin, waits for a second person."""
    described = keypoints.to_bytes() if keypoints is not None else None
    return Watched(
        case=case,
        origin=origin,
        is_video=is_video,
        frames=frames_to_bytes(frames),
        keypoints=described,
        waiting=origin is None,
    )


def add(case: Case, entries: Sequence[Watched]) -> None:
    """The caller holds the case, and writes the audit entry of the action that this is part of."""
    if entries:
        Watched.objects.bulk_create(entries, batch_size=500)
        enrolment.sync(case)


def unwatch(case: Case, origin: UUID) -> None:
    if case.watched.filter(origin=origin).delete()[0]:
        enrolment.sync(case)


def original_of(
    entries: QuerySet[Watched], frames: Frames, *, is_video: bool, keypoints: Keypoints | None = None
) -> Watched | None:
    """The entry that this picture or video is a copy of, if there is one."""
    rows = list(entries.defer("keypoints").order_by("added_at"))
    hashes = Hashes((place, frames_from_bytes(row.frames), row.is_video) for place, row in enumerate(rows))
    if alike := hashes.like([Frame(*frame) for frame in frames], is_video):
        return rows[min(alike)]
    if keypoints is None:
        return None
    by_id, described = {row.pk: row for row in rows}, entries.exclude(keypoints=None).defer("frames")
    index = KeypointIndex[UUID]((), targets.keypoints_of).changed(
        (row.pk, row.pk, Keypoints.from_bytes(row.keypoints)) for row in described.iterator(100)
    )
    return next((by_id[part.owner] for part in index.search(keypoints) if part.owner in by_id), None)


def seen_by_staff(case_id: UUID) -> QuerySet[Watched]:
    return Watched.objects.in_use().filter(case=case_id).exclude(origin=None)


def review_unvouched_reposts(case: Case) -> None:
    """A repost is confirmed unseen on the word of its original. Without that, somebody must look at it."""
    unseen = list(case.candidates.filter(state=CandidateState.REPOSTED, decided_at=None))
    rows = seen_by_staff(case.pk).defer("keypoints") if unseen else ()
    vouched = Hashes((row.pk, frames_from_bytes(row.frames), row.is_video) for row in rows)
    for candidate in unseen:
        if not vouched.like(frames_from_bytes(candidate.frames), candidate.is_video):
            case.candidates.filter(pk=candidate.pk).update(state=CandidateState.OPEN)
