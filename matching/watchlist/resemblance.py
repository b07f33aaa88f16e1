"""How a file on a client's known page compares with their watch list and their approved references."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from cases.models import Case
from matching.engine import analyser
from matching.models import Enrolment, Watched
from matching.search import calibrations, targets
from matching.stops.hashes import Hashes
from matching.traits import HASHES_PER_SECOND, Traits
from matching.vision.copies import Frame, frames_from_bytes
from matching.vision.errors import EngineError
from matching.vision.faces.gallery import Gallery
from matching.vision.results import Analysis, Face, Failure


@dataclass(frozen=True)
class Appraisal:
    """No face vector is in it, so nothing of a stranger's outlasts the comparison."""

    traits: Traits
    is_copy: bool = False
    shows_client: bool = False
    # None if its faces could not be looked at.
    has_clear_faces: bool | None = None


def references_mark(case: Case) -> str:
    """It changes whenever the approved references do, and is empty while there are none."""
    references = Enrolment.objects.filter(case=case).values_list("references", flat=True).first()
    return hashlib.sha256(str(references).encode()).hexdigest() if references else ""


class Appraiser:
    """It reads the case once. Use it outside any transaction."""

    def __init__(self, case: Case) -> None:
        self._case, self.mark = case, references_mark(case)

    @cached_property
    def _gallery(self) -> Gallery[UUID] | None:
        calibration = calibrations.on_record() if self.mark and self._case.is_searchable else None
        own = (
            targets.entries(list(Enrolment.objects.filter(case=self._case)), calibration)
            if calibration
            else []
        )
        return Gallery(calibration, own) if calibration and own else None

    @cached_property
    def _watched(self) -> Hashes[UUID]:
        rows = Watched.objects.in_use().filter(case=self._case).defer("keypoints")
        return Hashes((row.pk, frames_from_bytes(row.frames), row.is_video) for row in rows)

    @property
    def can_compare_faces(self) -> bool:
        return self._gallery is not None

    def appraise(self, data: bytes, *, is_video: bool) -> Appraisal | None:
        """None if it is not a picture that can be read."""
        describe = self._of_video if is_video else self._of_picture
        with suppress(EngineError):
            return describe(data, faces=True)
        with suppress(EngineError):
            hashed = describe(data, faces=False)
            return hashed and replace(hashed, has_clear_faces=None)
        return Appraisal(Traits())

    def _of_picture(self, data: bytes, *, faces: bool) -> Appraisal | None:
        (found,) = analyser().analyse_images([data], faces=faces, closely=True)
        if not isinstance(found, Analysis) or found.fingerprint is None:
            return None
        side = max(found.width, found.height)
        return self._compared([Frame(0.0, found.fingerprint)], found.faces, side, is_video=False)

    def _of_video(self, data: bytes, *, faces: bool) -> Appraisal:
        piece = analyser().analyse_video(io.BytesIO(data), hashes_per_second=HASHES_PER_SECOND, faces=faces)
        if isinstance(piece, Failure):  # as the start of a long file may be
            return Appraisal(Traits())
        frames = [Frame(*frame) for frame in piece.frames]
        return self._compared(frames, [track.face for track in piece.tracks], 0, is_video=True)

    def _compared(
        self, frames: Sequence[Frame], faces: Sequence[Face], side: int, *, is_video: bool
    ) -> Appraisal:
        return Appraisal(
            Traits(tuple(frame.fingerprint for frame in frames), side),
            is_copy=bool(self._watched.like(frames, is_video)),
            shows_client=bool(faces and self._gallery and self._gallery.match_faces(faces)),
            has_clear_faces=any(face.usable for face in faces),
        )
