"""One pass of the YuNet face detector."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from matching.vision.runtime import Network, Placement

STRIDES = (8, 16, 32)
# A GPU keeps memory for every shape that it has seen, so there each side is padded to one of these.
GPU_SIDES = (256, 512, 1024, 2048, 4096)
MAX_OVERLAP = 0.3

# The columns of a detection.
SCORE = 0
CENTRE = slice(1, 3)
SIDES = slice(3, 5)
LANDMARKS = slice(5, 15)


class Detector:
    def __init__(self, path: Path, placement: Placement) -> None:
        self._network = Network(path, placement)
        self.device = self._network.device

    def detect(self, pixels: np.ndarray, min_score: float) -> np.ndarray:
        """One row for each face, best first."""
        rows = self.candidates(pixels, min_score)
        boxes = np.hstack([rows[:, CENTRE] - rows[:, SIDES] / 2, rows[:, SIDES]])
        return rows[np.array(cv2.dnn.NMSBoxes(boxes, rows[:, SCORE], 0.0, MAX_OVERLAP), int)]

    def candidates(self, pixels: np.ndarray, min_score: float) -> np.ndarray:
        """One row for each cell of the grid that sees a face, so several for each face."""
        height, width = pixels.shape[:2]
        shape = self._padded(height), self._padded(width)
        batch = np.zeros((1, 3, *shape), np.float32)
        for channel, plane in enumerate(cv2.split(pixels)):
            batch[0, channel, :height, :width] = plane
        outputs = self._network.run(batch)
        is_face, is_object, boxes, points = (
            np.concatenate(outputs[i : i + 3], axis=1)[0] for i in (0, 3, 6, 9)
        )
        scores = np.sqrt(is_face[:, 0] * is_object[:, 0])
        kept = np.flatnonzero(scores >= min_score)
        cells = _cells(*shape)[kept]
        origin, stride = cells[:, :2], cells[:, 2:]
        return np.column_stack(
            [
                scores[kept],
                origin + boxes[kept, :2] * stride,
                np.exp(boxes[kept, 2:].clip(max=8)) * stride,
                np.tile(origin, 5) + points[kept] * stride,
            ]
        ).astype(np.float64)

    def _padded(self, side: int) -> int:
        if self.device == "cuda" and side <= GPU_SIDES[-1]:
            return next(fixed for fixed in GPU_SIDES if fixed >= side)
        multiple = GPU_SIDES[-1] if self.device == "cuda" else STRIDES[-1]
        return -(-side // multiple) * multiple


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> np.ndarray:
    """The x, y and stride of every cell, in the order of the outputs."""
    grids = []
    for stride in STRIDES:
        y, x = np.mgrid[0:height:stride, 0:width:stride]
        grids.append(np.column_stack([x.ravel(), y.ravel(), np.full(x.size, stride)]))
    return np.concatenate(grids).astype(np.float32)
