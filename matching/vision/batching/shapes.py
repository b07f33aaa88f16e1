"""A session for each of a few fixed shapes, all tried before any work is taken."""

import contextlib
from collections.abc import Sequence

import numpy as np

from matching.vision.errors import EngineUnavailable, InvalidModel
from matching.vision.faces import embedder
from matching.vision.faces.detector import GPU_SIDES, cells
from matching.vision.models.sessions import Network, Placement
from matching.vision.models.store import PreparedModels

FACE_BATCHES = (4, 16, embedder.GPU_BATCH)
# Views are cut into tiles that overlap, and below this side a tile is mostly overlap.
LEAST_LARGEST_SIDE = 1024
# Estimates, in proportion to which the memory is divided among the sessions.
_SESSION_BYTES, _PIXEL_BYTES, _FACE_BYTES = 200 * 1024**2, 100, 12 * 1024**2


class FixedSessions:
    def __init__(
        self, models: PreparedModels, placement: Placement, sides: Sequence[int], batches: Sequence[int]
    ) -> None:
        needs = [_SESSION_BYTES + side**2 * _PIXEL_BYTES for side in sides]
        needs += [_SESSION_BYTES + size * _FACE_BYTES for size in batches]
        shares = (Placement(placement.device, placement.memory_share * need / sum(needs)) for need in needs)
        self._detectors = {side: Network(models.canvas_detector, next(shares)) for side in sides}
        self._embedders = {size: Network(models.gpu_embedder, next(shares), size) for size in batches}
        self.sides, self.batches, self.dimension = tuple(sides), tuple(batches), models.dimension
        self.device = self._detectors[sides[0]].device
        for side in reversed(sides):
            grids = self.detect(np.zeros((side, side, 3), np.uint8), np.ones((cells(side),) * 2, bool))
            if not all(np.isfinite(grid).all() for grid in grids):
                raise EngineUnavailable("The detector's trial run gave numbers that are not finite.")
        for size in reversed(batches):
            self._try_embedder(size)

    def detect(self, canvas: np.ndarray, occupied: np.ndarray) -> list[np.ndarray]:
        return self._detectors[len(canvas)].run(canvas[None], occupied[None, None].astype(np.float32))

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        """At most as many as the largest batch."""
        size = next(size for size in self.batches if size >= len(faces))
        vectors = embedder.unit_vectors(self._embedders[size], [*faces] + [faces[0]] * (size - len(faces)))
        if vectors.shape != (size, self.dimension) or not np.isfinite(vectors).all():
            raise InvalidModel("The embedder did not give one finite vector for each face.")
        return vectors[: len(faces)]

    def _try_embedder(self, size: int) -> None:
        first, second = embedder.trial_faces()
        if size == 1:
            embedder.check_trial(np.concatenate([self.embed([first]), self.embed([second])]), self.dimension)
            return
        try:
            embedder.check_trial(self.embed([first, *[second] * (size - 1)])[:2], self.dimension)
        except MemoryError:
            raise
        except Exception as error:  # a batch size fixed inside the graph fails in many ways
            raise _NoBatches from error


class _NoBatches(Exception):
    pass


def open_sessions(models: PreparedModels, placement: Placement) -> FixedSessions:
    """Leaves out the largest shapes until the rest fit in the memory."""
    sides, batches = list(GPU_SIDES), list(FACE_BATCHES)
    while True:
        try:
            with contextlib.suppress(_NoBatches):
                return FixedSessions(models, placement, sides, batches)
            batches = [1]
        except MemoryError as error:
            if sides[-1] <= LEAST_LARGEST_SIDE:
                raise EngineUnavailable(f"The models do not fit in the GPU's memory: {error}") from error
            sides, batches = sides[:-1], batches[:-1] or batches
