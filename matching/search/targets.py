"""Everything that media is compared with, decrypted and held in memory. Only changes are read again."""

import threading
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet

from matching.models import Enrolment, Reference, Search, Watched
from matching.search import calibrations, model_status
from matching.vision.copies import Fingerprint, Frame, HashList, KeypointIndex, Keypoints
from matching.vision.copies.videos import VideoList, frames_from_bytes
from matching.vision.errors import EngineError
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration
from matching.vision.faces.gallery import Gallery, GalleryEntry
from matching.vision.faces.kinds.turn import FaceView
from matching.vision.faces.references import Enrolled
from protection.core.chunking import chunks
from protection.vault import keys


class Watcher(NamedTuple):
    case_id: UUID
    # Staff have looked at the watched picture, which is not so for an imported hash.
    seen_by_staff: bool


@dataclass(frozen=True)
class Targets:
    revision: UUID
    generation: int
    # None while only copies are searched for.
    faces: Gallery[UUID] | None
    pictures: HashList[Watcher]
    keypoints: KeypointIndex[Watcher]
    videos: VideoList[Watcher]

    @property
    def by_face(self) -> bool:
        return self.faces is not None


def enrolled_by_case(
    rows: QuerySet[Reference], among: Container[str] | None = None
) -> dict[UUID, list[Enrolled]]:
    found = list(rows.defer("crop").annotate(view=F("photo__view")).order_by("photo__added_at"))
    keys.preload(row.case_id for row in found)
    by_case: dict[UUID, list[Enrolled]] = defaultdict(list)
    for row in found:
        if among is None or str(row.pk) in among:
            by_case[row.case_id].append(
                Enrolled(row.vector, FaceView(row.view or FaceView.FRONT), row.variants)
            )
    return by_case


def entries(enrolments: list[Enrolment], calibration: Calibration) -> list[GalleryEntry[UUID]]:
    """Only vectors of the calibration's model: those of another would give scores that mean nothing."""
    wanted = {pk for enrolment in enrolments for pk in enrolment.references}
    rows = Reference.objects.filter(model_id=calibration.model_id)
    photos: dict[UUID, list[Enrolled]] = {}
    for chunk in chunks(enrolment.case_id for enrolment in enrolments):
        photos |= enrolled_by_case(rows.filter(case__in=chunk), wanted)
    return [
        references.entry_for(each.case_id, own, calibration, calibration.thresholds[each.sensitivity])
        for each in enrolments
        if (own := photos.get(each.case_id))
    ]


def keypoints_of(entry_id: UUID) -> Keypoints | None:
    """None if it has left the list, or its case has been erased."""
    row = Watched.objects.filter(pk=entry_id).only("case_id", "keypoints").first()
    with suppress(keys.KeyDestroyed):
        return Keypoints.from_bytes(row.keypoints) if row and row.keypoints else None
    return None


class _Client(NamedTuple):
    made_of: tuple[list[str], str]
    entry: GalleryEntry[UUID]


@dataclass(frozen=True)
class _Held:
    """The targets, and what they were made of, so that only what has changed is read again."""

    targets: Targets | None = None
    calibration: str = ""
    clients: dict[UUID, _Client] = field(default_factory=dict)
    watched: set[UUID] = field(default_factory=set)


def _clients(held: _Held, calibration: Calibration, is_same: bool) -> dict[UUID, _Client]:
    enrolments = {row.case_id: row for row in Enrolment.objects.all() if row.references}
    states = {pk: (row.references, row.sensitivity) for pk, row in enrolments.items()}
    kept = {pk: known for pk, known in held.clients.items() if is_same and known.made_of == states.get(pk)}
    stale = [row for pk, row in enrolments.items() if pk not in kept]
    return kept | {entry.owner: _Client(states[entry.owner], entry) for entry in entries(stale, calibration)}


def _brought_up_to_date(held: _Held, search: Search, by_face: bool) -> _Held:
    faces, text, clients = None, "", {}
    if by_face:
        calibration = calibrations.current(search)
        text = calibration.to_json()
        clients = _clients(held, calibration, held.calibration == text)
        faces = Gallery(calibration, [client.entry for client in clients.values()])
    in_use = Watched.objects.in_use().filter(case__enrolment__watching=True)
    cases = dict(in_use.values_list("pk", "case"))
    added, removed = cases.keys() - held.watched, held.watched - cases.keys()
    keys.preload({cases[pk] for pk in added})
    pictures: list[tuple[UUID, Watcher, Fingerprint]] = []
    videos: list[tuple[UUID, Watcher, list[Frame]]] = []

    def described() -> Iterator[tuple[UUID, Watcher, Keypoints]]:
        """Fills the two lists as it goes, so that few whole rows are in memory at once."""
        for chunk in chunks(added):
            for row in Watched.objects.filter(pk__in=chunk):
                who, frames = Watcher(row.case_id, row.origin is not None), frames_from_bytes(row.frames)
                if row.is_video:
                    videos.append((row.pk, who, frames))
                else:
                    pictures.append((row.pk, who, frames[0].fingerprint))
                if row.keypoints:
                    yield row.pk, who, Keypoints.from_bytes(row.keypoints)

    if held.targets:
        targets = replace(held.targets, revision=search.revision, generation=search.generation, faces=faces)
    else:
        nothing = HashList[Watcher](()), KeypointIndex[Watcher]((), keypoints_of), VideoList[Watcher](())
        targets = Targets(search.revision, search.generation, faces, *nothing)
    if added or removed:
        keypoints = targets.keypoints.changed(described(), removed)
        targets = replace(
            targets,
            keypoints=keypoints,
            pictures=targets.pictures.changed(pictures, removed),
            videos=targets.videos.changed(videos, removed),
        )
    return _Held(targets, text, clients, set(cases))


_lock = threading.Lock()
_held = _Held()


def current() -> Targets:
    """The generation is read first, so the targets hold at least all that their generation stands for."""
    global _held
    by_face = not model_status.copies_only()
    with _lock:
        search, known = Search.current(), _held.targets
        if known is None or known.revision != search.revision or known.by_face != by_face:
            _held = _brought_up_to_date(_held, search, by_face)
        assert _held.targets
        return _held.targets


def forget() -> None:
    """Drops this process's decrypted copy, so that an erased client does not linger in memory."""
    global _held
    with _lock:
        _held = _Held()


def let_go() -> None:
    """As `forget`, but keeps what is still searched for, which can take many seconds to read again."""
    if _held.targets:
        try:
            current()
        except (EngineError, keys.KeyDestroyed):
            forget()
