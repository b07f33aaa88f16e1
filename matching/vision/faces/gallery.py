"""Compares faces with every client at once."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from matching.vision.faces.calibration import Calibration
from matching.vision.results import Vector

Owner = TypeVar("Owner", bound=Hashable)


@dataclass(frozen=True, eq=False)
class GalleryEntry(Generic[Owner]):
    owner: Owner
    references: Sequence[Vector] = field(repr=False)
    threshold: float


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

    def __len__(self) -> int:
        return len(self.owners)

    def scores(self, vectors: ArrayLike) -> np.ndarray:
        """A row for each face and a column for each owner: the score with their nearest reference."""
        products = self.calibration.centre(vectors) @ self._references.T
        return np.maximum.reduceat(products, self._first_rows, axis=1) if self.owners else products

    def match(self, vectors: ArrayLike, margin: float = 0.0) -> list[Hit[Owner]]:
        """Every face and owner whose score passes that owner's threshold by `margin`, best first."""
        scores = self.scores(vectors)
        pairs = np.argwhere(scores >= self.thresholds + margin).tolist()
        hits = [Hit(face, self.owners[column], float(scores[face, column])) for face, column in pairs]
        return sorted(hits, key=lambda hit: -hit.score)
