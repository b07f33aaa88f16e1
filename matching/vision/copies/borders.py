"""Finding the picture inside plain borders: frames, letterboxes and padding."""

import cv2
import numpy as np

# A line is plain while it strays this little, on average, from the outermost line's level.
PLAIN_DEVIATION = 3.0
# JPEG ripples reach one block into a border, so the true edge may lie this much further in.
RIPPLE_PIXELS = 8
# An edge must stand out from ripples by this factor to be preferred to the first uneven line.
EDGE_OVER_RIPPLE = 2.0
# This many pixels of each line are enough to judge it.
LINE_SAMPLES = 96
# Less than this is a dot on a blank page, not a picture in a border.
MIN_INNER_SIDE = 32
# A repost's border may surround one that the original already had.
MAX_BORDERS = 2


def framings(grey: np.ndarray) -> list[np.ndarray]:
    """The whole picture, then what lies inside each of its nested plain borders."""
    found = [grey]
    while len(found) <= MAX_BORDERS and (inner := _inside_border(found[-1])) is not found[-1]:
        found.append(inner)
    return found


def _inside_border(grey: np.ndarray) -> np.ndarray:
    """The picture without its outermost plain border, or the same array if it has none."""
    height, width = grey.shape
    top, bottom = _thickness(grey), _thickness(grey[::-1])
    left, right = _thickness(grey.T), _thickness(grey.T[::-1])
    if top + bottom + left + right == 0 or min(height - top - bottom, width - left - right) < MIN_INNER_SIDE:
        return grey
    return grey[top : height - bottom, left : width - right]


def _thickness(grey: np.ndarray) -> int:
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
    return first + sharpest if near[sharpest + 1] > EDGE_OVER_RIPPLE * near[sharpest] else first
