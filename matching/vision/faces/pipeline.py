"""Pictures to faces with vectors. It runs inside an analysis process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from matching.vision import limits
from matching.vision.faces import quality
from matching.vision.faces.detector import Detector
from matching.vision.faces.embedder import Embedder
from matching.vision.faces.locate import Located, Locator
from matching.vision.images import geometry
from matching.vision.models.sessions import Placement
from matching.vision.models.store import PreparedModels
from matching.vision.results import Face, Landmarks, Vector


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

    def sight_all(self, pictures: Sequence[tuple[np.ndarray, float]]) -> list[tuple[list[FaceCrop], int]]:
        found = self.locator.locate_all([pixels for pixels, _ in pictures], limits.MAX_FACES)
        return [
            ([FaceCrop(face, _aligned(pixels, face), scale) for face in faces], left_out)
            for (pixels, scale), (faces, left_out) in zip(pictures, found, strict=True)
        ]

    def embed(self, sightings: list[FaceCrop]) -> list[Face]:
        vectors = self.embedder.embed([sighting.aligned for sighting in sightings])
        return [sighting.with_vector(vector) for sighting, vector in zip(sightings, vectors, strict=True)]


def _aligned(pixels: np.ndarray, face: Located) -> np.ndarray:
    return quality.lit(geometry.aligned_face(pixels, face.landmarks))
