"""Finding the picture inside plain borders: frames, letterboxes and padding."""

import cv2
import numpy as np

# A line is plain while it strays this little, on average, from the outermost line's level.
PLAIN_DEVIATION = 3.0
# JPEG ripples reach one block into a border, so the true edge may lie this much further in.
RIPPLE_PIXELS = 8
# An edge must stand out from ripples by this factor to be preferred to the first uneven line.
EDGE_OVER_RIPPLE = 2.0
# A sharp edge steps by this many levels along this share of its length.
SHARP_STEP = 10
SHARP_SHARE = 0.4
# This many pixels of each line are enough to judge it.
LINE_SAMPLES = 96
# Less than this is a dot on a blank page, not a picture in a border.
MIN_INNER_SIDE = 32
# A repost's border may surround one that the original already had.
MAX_BORDERS = 2


def framings(grey: np.ndarray, *, sharp_only: bool = False) -> list[np.ndarray]:
    """The whole picture, then what lies inside each of its nested plain borders.

    A plain backdrop passes for a border unless `sharp_only` asks for a straight, visible edge.
    """
    found = [grey]
    while len(found) <= MAX_BORDERS and (inner := _inside_border(found[-1], sharp_only)) is not found[-1]:
        found.append(inner)
    return found


def _inside_border(grey: np.ndarray, sharp_only: bool) -> np.ndarray:
    """The picture without its outermost plain border, or the same array if it has none."""
    height, width = grey.shape
    sides = (grey, grey[::-1], grey.T, grey.T[::-1])
    top, bottom, left, right = (_thickness(side, sharp_only) for side in sides)
    if top + bottom + left + right == 0 or min(height - top - bottom, width - left - right) < MIN_INNER_SIDE:
        return grey
    return grey[top : height - bottom, left : width - right]


def _thickness(grey: np.ndarray, sharp_only: bool) -> int:
    """How many of the first rows are border."""
    samples = grey[:, :: max(1, grey.shape[1] // LINE_SAMPLES)]
    outermost = samples[0].astype(np.float32)
    level = float(outermost.sum()) / len(outermost)
    if np.abs(outermost - level).sum() > PLAIN_DEVIATION * len(outermost):
        return 0
    strays = cv2.absdiff(np.ascontiguousarray(samples), np.full(samples.shape, round(level), np.uint8))
    deviation = cv2.reduce(strays, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()
    first = int(np.argmax(deviation > PLAIN_DEVIATION))
    if first == 0:
        return 0
    near = deviation[first - 1 : first + RIPPLE_PIXELS]
    sharpest = int(np.argmax(np.diff(near)))
    if near[sharpest + 1] <= EDGE_OVER_RIPPLE * near[sharpest]:
        return 0 if sharp_only else first
    faint = sharp_only and np.mean(strays[first + sharpest] > SHARP_STEP) < SHARP_SHARE
    return 0 if faint else first + sharpest
