"""Deciding whether two described pictures are the same one: by geometry, then by pixels."""

import cv2
import numpy as np

from matching.vision.copies.keypoints import Keypoints

# Of 64 bits. Unrelated patches differ in about 31.
MAX_DESCRIPTOR_DISTANCE = 15
MIN_INLIERS = 8
# In pixels of the grey picture.
INLIER_ERROR = 2.0
# How far a copy may be stretched one way, and enlarged or shrunk.
MAX_STRETCH = 1.5
MAX_SCALE = 4.0
# A crop by 40% keeps 36% of the original; a banner or logo on its own is less than this.
MIN_OVERLAP = 0.28

# Pixels are compared in square cells, so that a covered part costs only its own area.
CELL = 10
# A cell whose fine detail is weaker than this in both pictures says nothing either way.
MIN_DETAIL = 1.0
CELL_CORRELATION = 0.8
MIN_AGREEING_CELLS = 12
# Pictures that share a banner or a pose agree in a minority of their detailed cells.
MIN_AGREEMENT = 0.5
# The agreeing cells must reach across this much of the overlap each way, which a banner's do not.
MIN_REACH = 0.4


def agreement(watched: Keypoints, seen: Keypoints) -> float | None:
    """The share of shared detail that is the same, if `seen` is a copy of `watched`; else None."""
    transform = _align(watched, seen)
    if transform is None:
        return None
    cells = _compare_cells(watched.grey, seen.grey, transform)
    if cells is None:
        return None
    shared, detailed, agreeing = cells
    if agreeing.sum() < MIN_AGREEING_CELLS:
        return None
    reach = min(agreeing.any(axis=axis).sum() / shared.any(axis=axis).sum() for axis in (0, 1))
    share = float(agreeing.sum() / detailed.sum())
    return share if share >= MIN_AGREEMENT and reach >= MIN_REACH else None


def _align(watched: Keypoints, seen: Keypoints) -> np.ndarray | None:
    """The 2 by 3 transform from `seen` onto `watched` that most pairs of points agree on."""
    distances = np.bitwise_count(seen.descriptors[:, None] ^ watched.descriptors)
    nearest, own = distances.argmin(axis=1), np.arange(len(seen))
    paired = (distances[own, nearest] <= MAX_DESCRIPTOR_DISTANCE) & (distances.argmin(axis=0)[nearest] == own)
    if paired.sum() < MIN_INLIERS:
        return None
    source, target = seen.points[paired], watched.points[nearest[paired]]
    transform, inliers = cv2.estimateAffine2D(
        source, target, ransacReprojThreshold=INLIER_ERROR, maxIters=500
    )
    if transform is None or inliers.sum() < MIN_INLIERS or not np.isfinite(transform).all():
        return None
    most, least = np.linalg.svd(transform[:, :2], compute_uv=False)
    return transform if 1 / MAX_SCALE < least <= most < min(MAX_SCALE, MAX_STRETCH * least) else None


def _compare_cells(
    watched: np.ndarray, seen: np.ndarray, transform: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Which cells of `watched` are also in `seen`, which of those have detail, and which agree."""
    size = watched.shape[::-1]
    covered = cv2.warpAffine(np.ones(seen.shape, np.float32), transform, size, flags=cv2.INTER_NEAREST)
    if covered.mean() < MIN_OVERLAP:
        return None
    aligned = cv2.warpAffine(seen.astype(np.float32), transform, size, borderMode=cv2.BORDER_REPLICATE)
    first, second = _detail(watched.astype(np.float32)), _detail(aligned)
    power = _cell_means(first * first), _cell_means(second * second)
    shared = _cell_means(covered) > 0.95
    detailed = shared & (np.maximum(*power) > MIN_DETAIL**2)
    agreeing = detailed & (_cell_means(first * second) > CELL_CORRELATION * np.sqrt(power[0] * power[1]))
    return shared, detailed, agreeing


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without noise, and without the broad shading that any two portraits have in common."""
    return cv2.GaussianBlur(grey, (5, 5), 0.8) - cv2.GaussianBlur(grey, (11, 11), 2.0)


def _cell_means(values: np.ndarray) -> np.ndarray:
    rows, columns = values.shape[0] // CELL, values.shape[1] // CELL
    return cv2.resize(values[: rows * CELL, : columns * CELL], (columns, rows), interpolation=cv2.INTER_AREA)
