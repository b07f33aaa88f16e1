"""One pass of the YuNet face detector."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from matching.vision.models.sessions import Network, Placement

STRIDES = (8, 16, 32)
# Each side of its input is a multiple of this.
GRID = STRIDES[-1]
# On a GPU, views are laid out on square canvases with these sides. The least holds a sheet of turns.
GPU_SIDES = (608, 1024, 1440, 2048)
MAX_OVERLAP = 0.3

# The columns of a detection.
SCORE = 0
CENTRE = slice(1, 3)
SIDES = slice(3, 5)
LANDMARKS = slice(5, 15)
# 1 in the columns that are an x, and in those that are a y.
_ACROSS = np.array([0, 1, 0, 0, 0, *[1, 0] * 5], np.float64)
_DOWN = np.roll(_ACROSS, 1)


class Detector:
    def __init__(self, path: Path, placement: Placement) -> None:
        self._network = Network(path, placement)
        self.device = self._network.device

    def detect(self, pixels: np.ndarray, min_score: float) -> np.ndarray:
        """One row for each face, best first."""
        return best_of_each(self.candidates(pixels, min_score))

    def candidates(self, pixels: np.ndarray, min_score: float) -> np.ndarray:
        """One row for each cell of the grid that sees a face, so several for each face."""
        height, width = pixels.shape[:2]
        planes = np.empty((3, height, width), np.uint8)
        cv2.split(pixels, list(planes))
        if height % GRID or width % GRID:
            batch = np.zeros((1, 3, cells(height) * GRID, cells(width) * GRID), np.float32)
            batch[0, :, :height, :width] = planes
        else:
            batch = planes[None].astype(np.float32)
        return read_grids(self._network.run(batch), min_score)[0]

    def look(self, views: Sequence[np.ndarray], min_score: float) -> list[np.ndarray]:
        """The candidates of each view."""
        return [self.candidates(view, min_score) for view in views]


def cells(side: int) -> int:
    return -(-side // GRID)


def best_of_each(rows: np.ndarray) -> np.ndarray:
    """Of candidates, one row for each face, best first."""
    if len(rows) < 2:
        return rows
    boxes = np.hstack([rows[:, CENTRE] - rows[:, SIDES] / 2, rows[:, SIDES]])
    return rows[list(cv2.dnn.NMSBoxes(boxes.tolist(), rows[:, SCORE].tolist(), 0.0, MAX_OVERLAP))]


def moved(rows: np.ndarray, right: float, down: float) -> np.ndarray:
    return rows + right * _ACROSS + down * _DOWN


def read_grids(grids: Sequence[np.ndarray], min_score: float) -> tuple[np.ndarray, np.ndarray]:
    """The candidates in the model's outputs for one picture, and the x and y of the cell that saw each."""
    # The score is the geometric mean of two sigmoids, so each alone must reach its square.
    least = math.log(min_score**2 / (1 - min_score**2))
    found, places = [], []
    for (grid,), stride in zip(grids, STRIDES, strict=True):
        y, x = (np.minimum(grid[0], grid[1]) >= least).nonzero()
        if len(y):
            found.append(grid[:, y, x])
            places.append(np.array([x * stride, y * stride, np.full(len(y), stride)]))
    if not found:
        return np.empty((0, LANDMARKS.stop)), np.empty((0, 2), np.intp)
    values, place = np.concatenate(found, axis=1).T.astype(np.float64), np.concatenate(places, axis=1).T
    scores = (1 + np.exp(-values[:, :2])).prod(axis=1) ** -0.5
    rows = values[:, 1:]
    rows[:, SIDES] = np.exp(rows[:, SIDES].clip(max=8))
    rows = rows * place[:, 2:] + place[:, :1] * _ACROSS + place[:, 1:2] * _DOWN
    rows[:, SCORE] = scores
    kept = scores >= min_score
    return rows[kept], place[kept, :2]
