"""Aligned faces to unit vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from matching.vision.errors import InvalidModel
from matching.vision.images.geometry import FACE_SIDE
from matching.vision.models.sessions import Network, Placement

# On a CPU a larger batch than one only spills out of the cache.
GPU_BATCH = 32


class Embedder:
    def __init__(self, path: Path, dimension: int, placement: Placement) -> None:
        self.dimension = dimension
        self._network = Network(path, placement)
        self.device = self._network.device
        check_trial(self.embed(trial_faces()), dimension)

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        return unit_vectors(self._network, faces) if faces else np.empty((0, self.dimension), np.float32)


def unit_vectors(network: Network, faces: Sequence[np.ndarray]) -> np.ndarray:
    batch = np.ascontiguousarray(np.stack(faces).transpose(0, 3, 1, 2), np.float32)
    vectors = network.run(batch)[0].astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def trial_faces() -> list[np.ndarray]:
    ramp = np.broadcast_to(np.arange(FACE_SIDE, dtype=np.uint8)[:, None, None], (FACE_SIDE, FACE_SIDE, 3))
    return [ramp, 255 - 2 * ramp.transpose(1, 0, 2)]


def check_trial(vectors: np.ndarray, dimension: int) -> None:
    """A model can have the right shapes and still give nonsense."""
    if vectors.shape != (2, dimension) or not np.isfinite(vectors).all():
        raise InvalidModel("The embedder's trial run did not give one finite vector for each face.")
    if np.allclose(vectors[0], vectors[1], atol=1e-6):
        raise InvalidModel("The embedder's trial run gave the same vector for different pictures.")
