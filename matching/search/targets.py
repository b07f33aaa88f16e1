"""Everything that media is compared with, decrypted and held in memory until it changes."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from matching.models import Enrolment, Reference, Search, Watched
from matching.search import calibrations
from matching.vision.copies import HashList, KeypointIndex, Keypoints
from matching.vision.copies.videos import VideoList, frames_from_bytes
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration
from matching.vision.faces.gallery import Gallery, GalleryEntry
from matching.vision.results import Vector
from protection.vault import keys


class Watcher(NamedTuple):
    case_id: UUID
    # Staff have looked at the watched picture, which is not so for an imported hash.
    seen_by_staff: bool


@dataclass(frozen=True)
class Targets:
    revision: UUID
    generation: int
    faces: Gallery[UUID]
    pictures: HashList[Watcher]
    keypoints: KeypointIndex[Watcher]
    videos: VideoList[Watcher]


def entries(enrolments: list[Enrolment], calibration: Calibration) -> list[GalleryEntry[UUID]]:
    """Only vectors of the calibration's model: those of another would give scores that mean nothing."""
    wanted = {pk for enrolment in enrolments for pk in enrolment.references}
    rows = Reference.objects.filter(model_id=calibration.model_id).defer("crop").order_by("photo__added_at")
    if len(enrolments) == 1:
        rows = rows.filter(case=enrolments[0].case_id)
    vectors: dict[UUID, list[Vector]] = defaultdict(list)
    for row in rows:
        if str(row.pk) in wanted:
            vectors[row.case_id].append(row.vector)
    return [
        GalleryEntry(
            enrolment.case_id,
            references.combine(vectors[enrolment.case_id], calibration),
            calibration.thresholds[enrolment.sensitivity],
        )
        for enrolment in enrolments
        if vectors[enrolment.case_id]
    ]


def _load(search: Search) -> Targets:
    calibration = calibrations.current(search)
    enrolments = [row for row in Enrolment.objects.all() if row.references or row.watching]
    keys.preload(row.case_id for row in enrolments)
    watched = [
        (Watcher(row.case_id, row.origin is not None), row)
        for row in Watched.objects.in_use().filter(case__enrolment__watching=True)
    ]
    return Targets(
        search.revision,
        search.generation,
        Gallery(calibration, entries(enrolments, calibration)),
        HashList(
            (who, frames_from_bytes(row.frames)[0].fingerprint) for who, row in watched if not row.is_video
        ),
        KeypointIndex((who, Keypoints.from_bytes(row.keypoints)) for who, row in watched if row.keypoints),
        VideoList((who, frames_from_bytes(row.frames)) for who, row in watched if row.is_video),
    )


_lock = threading.Lock()
_held: Targets | None = None


def current() -> Targets:
    """The generation is read first, so the targets hold at least all that their generation stands for."""
    global _held
    with _lock:
        search = Search.current()
        if _held is None or _held.revision != search.revision:
            _held = _load(search)
        return _held


def forget() -> None:
    """Drops this process's decrypted copy, so that an erased client does not linger in memory."""
    global _held
    with _lock:
        _held = None
