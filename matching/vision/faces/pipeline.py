"""Pictures to faces with vectors. It runs inside an analysis process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Protocol, cast

import cv2
import numpy as np

from matching.vision import limits
from matching.vision.faces import quality
from matching.vision.faces.detector import Detector
from matching.vision.faces.embedder import Embedder
from matching.vision.faces.kinds import bars, classifier, covers
from matching.vision.faces.locate import Located, Locator
from matching.vision.images import geometry
from matching.vision.models.sessions import Placement
from matching.vision.models.store import PreparedModels
from matching.vision.results import Face, Landmarks, Variants, Vector


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """A face that is cut out but not yet embedded, so that many can share one batch."""

    located: Located
    aligned: np.ndarray
    # Pixels of the file for each pixel that the face was located in.
    scale: float

    @property
    def size(self) -> float:
        return self.located.size * self.scale

    def with_vector(self, vector: Vector) -> Face:
        x, y = (self.located.centre * self.scale - self.size / 2).tolist()
        landmarks = tuple(map(tuple, (self.located.landmarks * self.scale).tolist()))
        return Face(
            box=(x, y, self.size, self.size),
            landmarks=cast(Landmarks, landmarks),
            score=self.located.score,
            size=self.size,
            vector=vector,
            usable=quality.is_usable(self.size, self.located.score, self.aligned),
            texture=classifier.texture(self.aligned),
        )


class Embeds(Protocol):
    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray: ...


class FacePipeline:
    """Runs the models in this process, on one view at a time."""

    # Pictures are decoded until they have this many pixels, and then searched together.
    gathered_pixels = 0

    def __init__(self, models: PreparedModels, placement: Placement) -> None:
        half = placement.memory_share / 2
        detector = Detector(models.detector, Placement(placement.device, half))
        self.device = detector.device
        self.locator = Locator(detector)
        embedder = models.gpu_embedder if self.device == "cuda" else models.embedder
        self.embedder: Embeds = Embedder(embedder, models.dimension, Placement(self.device, half))

    def sight(self, pixels: np.ndarray, scale: float = 1.0) -> tuple[list[FaceCrop], int]:
        """Faces, largest first, and how many were left out."""
        return self.sight_all([(pixels, scale)])[0]

    def sight_all(
        self, pictures: Sequence[tuple[np.ndarray, float]], *, closely: bool = False
    ) -> list[tuple[list[FaceCrop], int]]:
        found = self.locator.locate_all([pixels for pixels, _ in pictures], limits.MAX_FACES, closely=closely)
        return [
            ([_cut_out(pixels, face, scale) for face in faces], left_out)
            for (pixels, scale), (faces, left_out) in zip(pictures, found, strict=True)
        ]

    def embed(self, sightings: list[FaceCrop]) -> list[Face]:
        vectors = self.embedder.embed([sighting.aligned for sighting in sightings])
        return [sighting.with_vector(vector) for sighting, vector in zip(sightings, vectors, strict=True)]

    def variants(self, pixels: np.ndarray, landmarks: np.ndarray, *, covered: bool) -> Variants:
        aligned = _aligned(pixels, landmarks)
        [mirrored] = self.embedder.embed([cv2.flip(aligned, 1)])
        groups = covers.ON_REFERENCES if covered else ()
        return Variants(mirrored, tuple(self._covered(aligned, group) for group in groups))

    def _covered(self, aligned: np.ndarray, group: Sequence[covers.Cover]) -> Vector:
        sides = cycle([aligned, cv2.flip(aligned, 1)])
        drawn = [cover.draw(next(sides), geometry.TEMPLATE) for cover in group]
        return np.asarray(self.embedder.embed(drawn).mean(axis=0), np.float32)


def _cut_out(pixels: np.ndarray, face: Located, scale: float) -> FaceCrop:
    aligned = _aligned(pixels, face.landmarks)
    if (landmarks := bars.corrected(aligned, face.landmarks)) is not None:
        face, aligned = replace(face, landmarks=landmarks), _aligned(pixels, landmarks)
    return FaceCrop(face, aligned, scale)


def _aligned(pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return quality.lit(geometry.aligned_face(pixels, landmarks))
