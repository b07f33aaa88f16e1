"""Deciding whether two described pictures are the same one: by geometry, then by pixels."""

from collections.abc import Iterator

import cv2
import numpy as np

from matching.vision.copies.keypoints import Keypoints

# Of 64 bits. Unrelated patches differ in about 31.
MAX_DESCRIPTOR_DISTANCE = 15
MIN_INLIERS = 8
# A site that stamps its banner on a crop gives the banner one alignment and the picture another.
MAX_ALIGNMENTS = 2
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
CELL_CORRELATION = 0.9
MIN_AGREEING_CELLS = 12
# Pictures that share a banner or a pose agree in a minority of their detailed cells.
MIN_AGREEMENT = 0.55
# Whichever edge's strip of this width is ignored, this much of the rest must still agree.
BANNER_SHARE = 0.3
MIN_AGREEMENT_WITHOUT_BANNER = 0.35
# A box, mosaic or blur leaves a cell this much smoother than it was. Such cells are not held
# against a copy, up to this share of the overlap.
COVER_SMOOTHNESS = 0.35
MAX_COVERED = 0.35

Part = tuple[slice, slice]


def agreement(watched: Keypoints, seen: Keypoints) -> float | None:
    """The share of the visible detail that is the same, if `seen` is a copy of `watched`; else None."""
    shares = (_agreement_under(transform, watched, seen) for transform in _alignments(watched, seen))
    return next(filter(None, shares), None)


def _agreement_under(transform: np.ndarray, watched: Keypoints, seen: Keypoints) -> float | None:
    size = watched.grey.shape[::-1]
    overlap = cv2.warpAffine(np.ones(seen.grey.shape, np.float32), transform, size, flags=cv2.INTER_NEAREST)
    if overlap.mean() < MIN_OVERLAP:
        return None
    aligned = cv2.warpAffine(seen.grey.astype(np.float32), transform, size, borderMode=cv2.BORDER_REPLICATE)
    return _compare(watched.grey.astype(np.float32), aligned, _cell_means(overlap) > 0.95)


def _alignments(watched: Keypoints, seen: Keypoints) -> Iterator[np.ndarray]:
    """The 2 by 3 transforms from `seen` onto `watched` that most pairs of points agree on."""
    distances = np.bitwise_count(seen.descriptors[:, None] ^ watched.descriptors)
    nearest, own = distances.argmin(axis=1), np.arange(len(seen))
    least = distances[own, nearest]
    paired = (least <= MAX_DESCRIPTOR_DISTANCE) & (least == distances.min(axis=0)[nearest])
    source, target = seen.points[paired], watched.points[nearest[paired]]
    for _ in range(MAX_ALIGNMENTS):
        if len(source) < MIN_INLIERS:
            return
        transform, inliers = cv2.estimateAffine2D(
            source, target, ransacReprojThreshold=INLIER_ERROR, maxIters=500
        )
        if transform is None or inliers.sum() < MIN_INLIERS or not np.isfinite(transform).all():
            return
        longer, shorter = np.linalg.svd(transform[:, :2], compute_uv=False)
        if 1 / MAX_SCALE < shorter <= longer < min(MAX_SCALE, MAX_STRETCH * shorter):
            yield transform
        source, target = source[inliers.ravel() == 0], target[inliers.ravel() == 0]


def _compare(watched: np.ndarray, seen: np.ndarray, shared: np.ndarray) -> float | None:
    """Judge two aligned pictures by the cells that they share."""
    first, second = _detail(watched), _detail(seen)
    power = _cell_means(first * first), _cell_means(second * second)
    detailed = shared & (np.maximum(*power) > MIN_DETAIL**2)
    agreeing = detailed & (_cell_means(first * second) > CELL_CORRELATION * np.sqrt(power[0] * power[1]))
    if agreeing.sum() < MIN_AGREEING_CELLS:
        return None
    before, after = _roughness(watched), _roughness(seen)
    # Either picture may be the covered one. Unrelated pictures are smoother by turns, which cancels.
    smoothed = _with_rim(after < COVER_SMOOTHNESS * before) - _with_rim(before < COVER_SMOOTHNESS * after)
    smoothed *= detailed & ~agreeing

    def share(part: Part) -> float:
        covered = min(abs(smoothed[part].sum()), MAX_COVERED * shared.sum())
        return float(agreeing[part].sum() / max(detailed[part].sum() - covered, 1))

    for part in _without_each_edge(shared):
        if detailed[part].sum() >= MIN_AGREEING_CELLS and share(part) < MIN_AGREEMENT_WITHOUT_BANNER:
            return None
    whole = share(np.s_[:, :])
    return whole if whole >= MIN_AGREEMENT else None


def _without_each_edge(shared: np.ndarray) -> list[Part]:
    rows, columns = np.nonzero(shared)
    top, bottom, left, right = rows.min(), rows.max() + 1, columns.min(), columns.max() + 1
    high, wide = round(BANNER_SHARE * (bottom - top)), round(BANNER_SHARE * (right - left))
    return [
        np.s_[top + high :, :],
        np.s_[: bottom - high, :],
        np.s_[:, left + wide :],
        np.s_[:, : right - wide],
    ]


def _with_rim(smoother: np.ndarray) -> np.ndarray:
    """Solid patches of smoother cells, with the cells around them that the cover's edge runs through."""
    solid = cv2.morphologyEx(smoother.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return (cv2.dilate(solid, np.ones((3, 3), np.uint8)) | smoother).astype(int)


def _roughness(grey: np.ndarray) -> np.ndarray:
    """Each cell's typical curvature, which straight edges such as a mosaic's do not raise."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    curvature = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 1, ksize=3))[: rows * CELL, : columns * CELL]
    cells = curvature.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows, columns, -1)
    # Half a level is added so that two flat cells count as equally smooth.
    return np.sort(cells, axis=2)[..., CELL * CELL // 2] + 0.5


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without noise, and without the broad shading that any two portraits have in common."""
    return cv2.GaussianBlur(grey, (5, 5), 0.8) - cv2.GaussianBlur(grey, (11, 11), 2.0)


def _cell_means(values: np.ndarray) -> np.ndarray:
    rows, columns = values.shape[0] // CELL, values.shape[1] // CELL
    return cv2.resize(values[: rows * CELL, : columns * CELL], (columns, rows), interpolation=cv2.INTER_AREA)
