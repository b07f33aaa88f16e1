"""Scores turned and covered faces against the product's own references, one row of the report at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from matching.evaluation.faces import hard_faces
from matching.evaluation.faces.subjects import AnalysedPhoto, Progress, Subject, enrolled
from matching.evaluation.faces.trial import Protocol, Share, as_scanned, spread, without_mirrors
from matching.vision.analyser import Analyser
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.gallery import Gallery
from matching.vision.faces.kinds.classifier import COVERED, FaceKind
from matching.vision.faces.references import Enrolled
from matching.vision.results import Face


class KindRow(StrEnum):
    CLEAR = "clear"
    PROFILE = "profile"
    PROFILE_WITH_SIDE_PHOTO = "profile_with_side_photo"
    BAR = "bar"
    MOSAIC = "mosaic"
    MASK = "mask"
    SIDEWAYS = "small_and_sideways"


@dataclass(frozen=True)
class KindResult:
    """At the normal threshold."""

    found: Share
    # If every face were compared as a clear one, with the same photos.
    found_as_clear: Share
    # These faces against every other client.
    false_matches: Share
    # Of the faces that were detected.
    told_rightly: Share
    second_looks: Share


@dataclass(frozen=True, eq=False)
class KindTrial:
    kind: FaceKind
    # By the number of the subject.
    clients: dict[int, list[Enrolled]]
    # With None where no face was found.
    probes: list[tuple[int, Face | None]]

    @property
    def faces(self) -> list[Face]:
        return [face for _, face in self.probes if face]

    def gallery(self, calibration: Calibration) -> Gallery[int]:
        normal = calibration.thresholds[Sensitivity.NORMAL]
        entries = (references.entry_for(n, own, calibration, normal) for n, own in self.clients.items())
        return Gallery(calibration, entries)

    def is_own(self, gallery: Gallery[int]) -> np.ndarray:
        """A row for each of `faces`, and a column for each client."""
        return np.equal.outer([n for n, face in self.probes if face], gallery.owners)

    def result(self, calibration: Calibration) -> KindResult:
        gallery, plain = self.gallery(calibration), self.gallery(replace(calibration, kinds={}))
        faces, own = as_scanned(self.faces, gallery), self.is_own(gallery)
        matched, as_clear = (each.face_scores(faces) >= each.thresholds for each in (gallery, plain))
        return KindResult(
            Share(int(matched[own].sum()), len(self.probes)),
            Share(int(as_clear[own].sum()), len(self.probes)),
            Share(int(matched[~own].sum()), int((~own).sum())),
            Share(sum(calibration.kind_of(face) is self.kind for face in faces), len(faces)),
            Share(len(gallery.near_misses(without_mirrors(faces))), len(faces)),
        )


def prepare(
    analyser: Analyser,
    subjects: Sequence[Subject],
    protocol: Protocol,
    progress: Progress,
    *,
    covered: int,
    sideways: int = 0,
) -> dict[KindRow, KindTrial]:
    """For subjects from `hard_faces.with_variants`. `covered` and `sideways` are numbers of probes."""
    clients = {n: each for n, each in enumerate(subjects) if len(each.frontal) >= protocol.min_photos}
    fronts = {n: enrolled(each.frontal[: protocol.references]) for n, each in clients.items()}
    # Where only strangers' scores count, a reference photo can be a probe too.
    first = protocol.references if protocol.min_photos > protocol.references else 0
    probes = [(n, photo) for n, each in clients.items() for photo in each.frontal[first:]]

    def altered(
        kind: FaceKind, count: int, alter: Callable[[list[AnalysedPhoto]], list[Face | None]]
    ) -> KindTrial:
        chosen = spread(probes, count)
        faces = alter([photo for _, photo in chosen])
        return KindTrial(kind, fronts, [(n, face) for (n, _), face in zip(chosen, faces, strict=True)])

    def profiles(enrolling: int) -> KindTrial:
        return KindTrial(
            FaceKind.PROFILE,
            {n: fronts[n] + enrolled(each.profile[:enrolling]) for n, each in clients.items()},
            [(n, photo.face) for n, each in clients.items() for photo in each.profile[enrolling:]],
        )

    trials = {
        KindRow.CLEAR: KindTrial(FaceKind.CLEAR, fronts, [(n, photo.face) for n, photo in probes]),
        KindRow.PROFILE: profiles(0),
        KindRow.PROFILE_WITH_SIDE_PHOTO: profiles(1),
    }
    for kind in COVERED:
        draw = partial(hard_faces.covered_faces, analyser, kind=kind, progress=progress)
        trials[KindRow(kind)] = altered(kind, covered, draw)
    turn = partial(hard_faces.small_and_sideways, analyser, progress=progress)
    trials[KindRow.SIDEWAYS] = altered(FaceKind.CLEAR, sideways, turn)
    return {row: trial for row, trial in trials.items() if trial.probes}
