"""A case's watch list: the pictures and videos whose copies are searched for."""

from collections.abc import Sequence
from uuid import UUID

from cases.models import Case
from matching import enrolment
from matching.models import Watched
from matching.vision.copies import Fingerprint, Keypoints
from matching.vision.copies.videos import frames_to_bytes

Frames = Sequence[tuple[float, Fingerprint]]


def entry(
    case: Case, frames: Frames, *, is_video: bool, origin: UUID | None, keypoints: Keypoints | None = None
) -> Watched:
    described = keypoints.to_bytes() if keypoints is not None else None
    return Watched(
        case=case, origin=origin, is_video=is_video, frames=frames_to_bytes(frames), keypoints=described
    )


def add(case: Case, entries: Sequence[Watched]) -> None:
    """The caller holds the case, and writes the audit entry of the action that this is part of."""
    if entries:
        Watched.objects.bulk_create(entries, batch_size=500)
        enrolment.sync(case, watch_list_grew=True)


def unwatch(case: Case, origin: UUID) -> None:
    if case.watched.filter(origin=origin).delete()[0]:
        enrolment.sync(case)
