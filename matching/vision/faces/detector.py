"""One pass of the YuNet face detector."""

import math
from pathlib import Path

import cv2
import numpy as np

from matching.vision.models.sessions import Network, Placement

STRIDES = (8, 16, 32)
# Each side of its input is a multiple of this.
GRID = STRIDES[-1]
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
        if len(rows) < 2:
            return rows
        boxes = np.hstack([rows[:, CENTRE] - rows[:, SIDES] / 2, rows[:, SIDES]])
        return rows[list(cv2.dnn.NMSBoxes(boxes.tolist(), rows[:, SCORE].tolist(), 0.0, MAX_OVERLAP))]

    def candidates(self, pixels: np.ndarray, min_score: float) -> np.ndarray:
        """One row for each cell of the grid that sees a face, so several for each face."""
        height, width = pixels.shape[:2]
        shape = self._padded(height), self._padded(width)
        batch = np.zeros((1, 3, *shape), np.float32)
        for channel, plane in enumerate(cv2.split(pixels)):
            batch[0, channel, :height, :width] = plane
        grids = self._network.run(batch)
        rows = [_decoded(grid[0], stride, min_score) for grid, stride in zip(grids, STRIDES, strict=True)]
        return np.concatenate(rows)

    def _padded(self, side: int) -> int:
        if self.device == "cuda" and side <= GPU_SIDES[-1]:
            return next(fixed for fixed in GPU_SIDES if fixed >= side)
        multiple = GPU_SIDES[-1] if self.device == "cuda" else GRID
        return -(-side // multiple) * multiple


def _decoded(grid: np.ndarray, stride: int, min_score: float) -> np.ndarray:
    # The score is the geometric mean of two sigmoids, so each alone must reach its square.
    least = math.log(min_score**2 / (1 - min_score**2))
    y, x = np.nonzero(np.minimum(grid[0], grid[1]) >= least)
    if not len(y):
        return np.empty((0, LANDMARKS.stop))
    cells = grid[:, y, x].T.astype(np.float64)
    rows = cells[:, 1:]
    rows[:, SCORE] = (1 + np.exp(-cells[:, :2])).prod(axis=1) ** -0.5
    rows[:, SIDES] = np.exp(rows[:, SIDES].clip(max=8))
    origin = np.column_stack([x, y])
    rows[:, CENTRE] += origin
    rows[:, LANDMARKS] += np.tile(origin, 5)
    rows[:, 1:] *= stride
    return rows[rows[:, SCORE] >= min_score]
