"""Compares faces with every client at once."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from matching.vision.faces.calibration import Calibration
from matching.vision.faces.kinds.classifier import FaceKind
from matching.vision.results import Face, Vector

# The mirror image seldom raises a score by more than this.
NEAR_MISS = 0.04

Owner = TypeVar("Owner", bound=Hashable)


@dataclass(frozen=True, eq=False)
class GalleryEntry(Generic[Owner]):
    owner: Owner
    references: Sequence[Vector] = field(repr=False)
    threshold: float
    # For the turned and covered kinds. Without them, `references` are moved to that kind's mean.
    by_kind: Mapping[FaceKind, Sequence[Vector]] = field(default_factory=dict, repr=False)

    def of_kind(self, kind: FaceKind, calibration: Calibration) -> "GalleryEntry[Owner]":
        """What is compared with faces of that kind, under its own calibration."""
        own = calibration.kinds[kind]
        references = self.by_kind.get(kind) or [
            each - calibration.mean + own.mean for each in self.references
        ]
        return GalleryEntry(self.owner, references, float(calibration.converted(self.threshold, own)))


@dataclass(frozen=True)
class Hit(Generic[Owner]):
    face: int
    owner: Owner
    score: float


class Gallery(Generic[Owner]):
    """It never changes once built, so threads can share it."""

    def __init__(self, calibration: Calibration, entries: Iterable[GalleryEntry[Owner]]) -> None:
        enrolled = [entry for entry in entries if len(entry.references)]
        self.calibration = calibration
        self.owners = [entry.owner for entry in enrolled]
        self.thresholds = np.array([entry.threshold for entry in enrolled], np.float32)
        self._references = calibration.centre([vector for entry in enrolled for vector in entry.references])
        self._first_rows = np.cumsum([0, *(len(entry.references) for entry in enrolled)])[:-1]
        self.kinds: dict[FaceKind, Gallery[Owner]] = {
            kind: Gallery(own, [entry.of_kind(kind, calibration) for entry in enrolled])
            for kind, own in calibration.kinds.items()
        }

    def __len__(self) -> int:
        return len(self.owners)

    def scores(self, vectors: ArrayLike) -> np.ndarray:
        """A row for each face and a column for each owner: the score with their nearest reference."""
        products = self.calibration.centre(vectors) @ self._references.T
        return np.maximum.reduceat(products, self._first_rows, axis=1) if self.owners else products

    def match(self, vectors: ArrayLike, margin: float = 0.0) -> list[Hit[Owner]]:
        """Every vector and owner whose score passes that owner's threshold by `margin`, best first."""
        return self.hits(self.scores(vectors), margin)

    def face_scores(self, faces: Sequence[Face]) -> np.ndarray:
        """On the scale of `scores`. A turned or covered face gets its score as such, if that is better."""
        scores = self.scores([face.vector for face in faces])
        kinds = [self.calibration.kind_of(face) for face in faces]
        for kind, gallery in self.kinds.items():
            if rows := [row for row, each in enumerate(kinds) if each is kind]:
                own = gallery.scores_with_mirrors([faces[row] for row in rows])
                scores[rows] = np.maximum(scores[rows], gallery.calibration.converted(own, self.calibration))
        return scores

    def scores_with_mirrors(self, faces: Sequence[Face]) -> np.ndarray:
        """Of each face by itself, or averaged with its mirror image if that is known and scores better."""
        scores = self.scores([face.vector for face in faces])
        both = {
            row: face.vector + face.mirrored for row, face in enumerate(faces) if face.mirrored is not None
        }
        if rows := list(both):
            averaged = [vector / np.linalg.norm(vector) for vector in both.values()]
            scores[rows] = np.maximum(scores[rows], self.scores(averaged))
        return scores

    def match_faces(self, faces: Sequence[Face], margin: float = 0.0) -> list[Hit[Owner]]:
        """As `match`, with each face compared as its kind too."""
        return self.hits(self.face_scores(faces), margin)

    def near_misses(self, faces: Sequence[Face]) -> list[int]:
        """The turned and covered faces that only just miss somebody, nearest first."""
        rows = [row for row, face in enumerate(faces) if self.calibration.kind_of(face) is not FaceKind.CLEAR]
        gaps = self.thresholds - self.face_scores([faces[row] for row in rows])
        least = np.where(gaps > 0, gaps, np.inf).min(axis=1, initial=np.inf)
        return [rows[place] for place in least.argsort().tolist() if least[place] <= NEAR_MISS]

    def hits(self, scores: np.ndarray, margin: float = 0.0) -> list[Hit[Owner]]:
        pairs = np.argwhere(scores >= self.thresholds + margin).tolist()
        hits = [Hit(face, self.owners[column], float(scores[face, column])) for face, column in pairs]
        return sorted(hits, key=lambda hit: -hit.score)
