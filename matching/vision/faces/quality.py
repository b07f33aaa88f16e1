"""Whether a face is good enough to keep, or to enrol."""

import cv2
import numpy as np

USABLE_SIZE = 32
# Below this the embedder sees an enlargement, and every blurred stranger looks alike.
ENROLLED_SIZE = 64
USABLE_SCORE = 0.8
# Press photos have a sharpness of about 1.2, and one blurred by a thirtieth of the face has 0.4.
USABLE_SHARPNESS = 0.45
# A face whose highlights are below the first level is brightened to the second, by at most the third.
DARK_LEVEL, LIT_LEVEL, MAX_GAIN = 100, 180, 8

_MIDDLE = np.s_[36:104, 26:86]
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def sharpness(aligned: np.ndarray) -> float:
    """Fine edges over coarse edges, so lighting does not count, in the direction that a shake spoilt most."""
    grey = cv2.GaussianBlur(cv2.cvtColor(aligned, cv2.COLOR_BGR2GRAY).astype(np.float32), (0, 0), 0.8)
    coarse = cv2.GaussianBlur(grey, (0, 0), 2.5)
    fine = grey - coarse
    return min(_edges(fine, *step) / (_edges(coarse, *step) + 1e-3) for step in _DIRECTIONS)


def is_usable(size: float, score: float, aligned: np.ndarray) -> bool:
    return size >= USABLE_SIZE and score >= USABLE_SCORE and sharpness(aligned) >= USABLE_SHARPNESS


def lit(aligned: np.ndarray) -> np.ndarray:
    """Embedders learn from well-lit photos, so a face in a dim room is brightened first."""
    values = aligned[_MIDDLE][::4, ::4].ravel()
    highlights = int(np.partition(values, -8)[-8])
    if highlights >= DARK_LEVEL:
        return aligned
    return cv2.convertScaleAbs(aligned, alpha=min(MAX_GAIN, LIT_LEVEL / max(highlights, 1)))


def _edges(layer: np.ndarray, down: int, right: int) -> float:
    rows, columns = _MIDDLE
    moved = layer[rows.start + down : rows.stop + down, columns.start + right : columns.stop + right]
    return float(cv2.meanStdDev(moved - layer[_MIDDLE])[1][0, 0])
