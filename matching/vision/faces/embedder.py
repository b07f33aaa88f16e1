"""Aligned faces to unit vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from matching.vision.errors import InvalidModel
from matching.vision.images.geometry import FACE_SIDE
from matching.vision.models.sessions import Network, Placement

# On a CPU a larger batch only spills out of the cache.
GPU_BATCH = 64


class Embedder:
    def __init__(self, path: Path, dimension: int, placement: Placement) -> None:
        self.dimension = dimension
        self._network = Network(path, placement)
        self.device = self._network.device
        self._try_out()

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        if not faces:
            return np.empty((0, self.dimension), np.float32)
        batch = np.ascontiguousarray(np.stack(faces).transpose(0, 3, 1, 2), np.float32)
        vectors = self._network.run(batch)[0].astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def _try_out(self) -> None:
        """A model can have the right shapes and still give nonsense, or take only one face at a time."""
        ramp = np.broadcast_to(np.arange(FACE_SIDE, dtype=np.uint8)[:, None, None], (FACE_SIDE, FACE_SIDE, 3))
        faces = [ramp, 255 - 2 * ramp.transpose(1, 0, 2)]
        vectors = self.embed(faces)
        if vectors.shape != (2, self.dimension) or not np.isfinite(vectors).all():
            raise InvalidModel("The embedder's trial run did not give one finite vector for each face.")
        if np.allclose(vectors[0], vectors[1], atol=1e-6):
            raise InvalidModel("The embedder's trial run gave the same vector for different pictures.")
        if self.device == "cuda":
            self._network.max_batch = GPU_BATCH
            try:
                batches_work = np.allclose(self.embed(faces), vectors, atol=1e-3)
            except Exception:  # noqa: BLE001 - a batch size fixed inside the graph fails in many ways
                batches_work = False
            if not batches_work:
                self._network.max_batch = 1
