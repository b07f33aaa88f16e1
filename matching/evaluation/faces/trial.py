"""Scores people against each other with the product's own references and gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from matching.evaluation.faces.subjects import AnalysedPhoto, Subject, enrolled
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.gallery import Gallery
from matching.vision.results import Face

# Thresholds have three decimals, so counting scores in steps of a thousandth loses nothing.
STEPS = 1000
# Faces scored at once, which bounds the memory that a large folder takes.
CHUNK = 2048
MISSED = -1.0
T = TypeVar("T")


@dataclass(frozen=True)
class Protocol:
    """A client has `min_photos` that are not profiles. The first few are references; the rest, probes."""

    references: int
    min_photos: int


STANDARD = Protocol(references=3, min_photos=6)
# For sets with two or three photos a person.
SPARSE = Protocol(references=1, min_photos=2)


@dataclass(frozen=True)
class Share:
    count: int
    of: int
    rate: float | None = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", self.count / self.of if self.of else None)


@dataclass(frozen=True, eq=False)
class ProbePhoto:
    client: int
    photo: AnalysedPhoto


@dataclass(frozen=True, eq=False)
class Strangers:
    """How strangers' faces scored. `at_least[n]` of the comparisons reached n thousandths."""

    comparisons: int
    at_least: np.ndarray

    @classmethod
    def among(cls, chunks: Iterable[np.ndarray]) -> Self:
        counts = np.zeros(STEPS + 2, np.int64)
        for scores in chunks:
            counts += np.bincount((scores * STEPS).astype(int).clip(0, STEPS), minlength=len(counts))
        return cls(int(counts.sum()), counts[::-1].cumsum()[::-1])

    def reaching(self, threshold: float) -> int:
        return int(self.at_least[round(threshold * STEPS)])

    def threshold_for(self, rate: float) -> float:
        """The lowest that lets no more than this share through."""
        return int((self.at_least > rate * self.comparisons).sum()) / STEPS


class FaceTrial:
    def __init__(self, subjects: Sequence[Subject], calibration: Calibration, protocol: Protocol) -> None:
        self.subjects = subjects
        self.clients = [
            n for n, subject in enumerate(subjects) if len(subject.frontal) >= protocol.min_photos
        ]
        self.frontal = [
            ProbePhoto(n, photo) for n in self.clients for photo in subjects[n].frontal[protocol.references :]
        ]
        self.profile = [ProbePhoto(n, photo) for n in self.clients for photo in subjects[n].profile]
        given = {n: enrolled(subjects[n].frontal[: protocol.references]) for n in self.clients}
        threshold = calibration.thresholds[Sensitivity.NORMAL]
        self.gallery = Gallery(
            calibration,
            (references.entry_for(n, own, calibration, threshold) for n, own in given.items()),
        )
        self._columns = {owner: column for column, owner in enumerate(self.gallery.owners)}

    def score(self, client: int, face: Face | None) -> float:
        """A photo in which no face was found, or whose client has no reference, is a miss."""
        if face is None or client not in self._columns:
            return MISSED
        return float(self.gallery.face_scores(as_scanned([face], self.gallery))[0, self._columns[client]])

    def genuine(self, probes: Sequence[ProbePhoto]) -> np.ndarray:
        return np.array([self.score(probe.client, probe.photo.face) for probe in probes])

    def strangers(self) -> Strangers:
        """Every client against every photo of every other person."""
        return self._count([(n, p.face) for n, s in enumerate(self.subjects) for p in s.photos if p.face])

    def bystanders(self) -> Strangers:
        """The same for the other faces in those photos. They have no labels, so some may be clients."""
        return self._count(
            [(n, f) for n, s in enumerate(self.subjects) for p in s.photos for f in p.bystanders]
        )

    def _count(self, faces: list[tuple[int, Face]]) -> Strangers:
        return Strangers.among(self._of_others(faces[n : n + CHUNK]) for n in range(0, len(faces), CHUNK))

    def _of_others(self, faces: list[tuple[int, Face]]) -> np.ndarray:
        whose, chunk = zip(*faces, strict=True)
        scores = self.gallery.face_scores(as_scanned(chunk, self.gallery))
        return scores[np.not_equal.outer(whose, self.gallery.owners)]


def without_mirrors(faces: Sequence[Face]) -> list[Face]:
    return [replace(face, mirrored=None) for face in faces]


def as_scanned(faces: Sequence[Face], gallery: Gallery[int]) -> list[Face]:
    """Only a face that nearly matches somebody has its mirror image looked at."""
    plain = without_mirrors(faces)
    near = set(gallery.near_misses(plain))
    return [face if row in near else plain[row] for row, face in enumerate(faces)]


def spread(probes: Sequence[T], count: int) -> list[T]:
    """Evenly spaced, so that as many clients as possible are in the sample."""
    count = min(count, len(probes))
    return [probes[n * len(probes) // count] for n in range(count)]
