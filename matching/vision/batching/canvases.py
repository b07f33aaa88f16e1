"""Lays views of any size out on a square of a fixed size.

Sizes are in cells of the detector's grid. One empty cell lies between any two views, and the model
keeps empty cells at zero in every layer, so each view is seen exactly as it would be alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from matching.vision.faces.detector import GRID, cells, moved, read_grids

# A canvas that would be emptier than this is left for a smaller one, at the price of more runs.
LEAST_FILL = 0.62
# Only the oldest views are tried, up to this many times the canvas's area, which bounds the work.
CONSIDERED = 3


@dataclass(frozen=True)
class Layout:
    side: int
    # For the number of each view that is on it, the cell of its top left corner: row and column.
    corners: dict[int, tuple[int, int]]

    def paint(self, views: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The canvas, and for each cell the number of the view on it, or -1."""
        canvas = np.zeros((self.side, self.side, 3), np.uint8)
        owners = np.full((cells(self.side),) * 2, -1)
        for number, (row, column) in self.corners.items():
            height, width = views[number].shape[:2]
            canvas[row * GRID : row * GRID + height, column * GRID : column * GRID + width] = views[number]
            owners[row : row + cells(height), column : column + cells(width)] = number
        return canvas, owners

    def read(self, grids: Sequence[np.ndarray], owners: np.ndarray, score: float) -> dict[int, np.ndarray]:
        """Each view's candidates, in its own coordinates."""
        rows, places = read_grids(grids, score)
        seen_by = owners[places[:, 1] // GRID, places[:, 0] // GRID]
        return {
            number: moved(rows[seen_by == number], -column * GRID, -row * GRID)
            for number, (row, column) in self.corners.items()
        }


def footprint(view: np.ndarray) -> tuple[int, int]:
    """With the empty cells below it and to its right."""
    return cells(view.shape[0]) + 1, cells(view.shape[1]) + 1


def lay_out(footprints: Sequence[tuple[int, int]], sides: Sequence[int]) -> Layout:
    """The next canvas. The first view is always on it, so none waits for ever. `sides` ascend."""
    area = sum(rows * columns for rows, columns in footprints)
    usable = [side for side in sides if cells(side) + 1 >= max(footprints[0])]
    for smaller, side in zip([None, *usable], usable, strict=False):
        room = (cells(side) + 1) ** 2
        if smaller and area < LEAST_FILL * room:
            return _pack(footprints, smaller)
        if area <= room and len((layout := _pack(footprints, side)).corners) == len(footprints):
            return layout
    return _pack(footprints, usable[-1])


def _pack(footprints: Sequence[tuple[int, int]], side: int) -> Layout:
    """Tallest first, each at the topmost free place."""
    length = cells(side) + 1
    areas = np.prod(footprints, axis=1).cumsum()
    considered = min(int(np.searchsorted(areas, CONSIDERED * length**2)) + 1, len(areas))
    taken, corners, too_large = np.zeros((length, length), np.uint8), {}, set()
    for number in [0, *sorted(range(1, considered), key=footprints.__getitem__, reverse=True)]:
        rows, columns = size = footprints[number]
        if max(size) > length or size in too_large:
            continue
        sums = cv2.integral(taken)
        clashes = (
            sums[rows:, columns:] - sums[:-rows, columns:] - sums[rows:, :-columns] + sums[:-rows, :-columns]
        )
        top, left = divmod(int(clashes.argmin()), clashes.shape[1])
        if clashes[top, left]:
            too_large.add(size)
        else:
            taken[top : top + rows, left : left + columns] = 1
            corners[number] = top, left
    return Layout(side, corners)
