"""Corrects the landmarks of a face with a bar over its eyes.

The detector takes the bar's lower edge for the eyes, which shifts the whole aligned face. They lie nearer
the bar's middle.
"""

import numpy as np

from matching.vision.images import geometry

# Columns of the aligned face: across each eye, and across the bridge of the nose.
_STRIPS = (slice(34, 43), slice(52, 61), slice(69, 78))
_ROWS = slice(20, 76)
# A bar is this thick, in pixels of the aligned face.
THINNEST, THICKEST = 8, 36
# Its colour varies by no more than this many levels, and no eye is as even.
EVENNESS = 10
# Its edges cross the strips within this many pixels of a straight line.
STRAIGHTNESS = 2.5


def _edges(strip: np.ndarray, colour: np.ndarray) -> tuple[int, int] | None:
    """The rows between which the strip has this colour for longest."""
    even = np.abs(strip - colour).max(axis=(1, 2)) <= EVENNESS
    tops, bottoms = np.flatnonzero(np.diff(even, prepend=False, append=False)).reshape(-1, 2).T
    inside = (tops > 0) & (bottoms < len(even))
    lengths = (bottoms - tops) * inside
    if not len(lengths) or not THINNEST <= lengths.max() <= THICKEST:
        return None
    return tops[lengths.argmax()], bottoms[lengths.argmax()]


def corrected(aligned: np.ndarray, landmarks: np.ndarray) -> np.ndarray | None:
    """None if the face, which was aligned by these landmarks, has no such bar."""
    colour = np.median(aligned[44:51, _STRIPS[1]], axis=(0, 1))
    found = []
    for columns in _STRIPS:
        if (edges := _edges(aligned[_ROWS, columns].astype(np.int16), colour)) is None:
            return None
        found.append(edges)
    left, middle, right = np.array(found)
    if np.abs((left + right) / 2 - middle).max() > STRAIGHTNESS or abs(np.ptp(left) - np.ptp(right)) > 4:
        return None
    matrix = geometry.to_template(landmarks)
    points = geometry.transform(matrix, landmarks)
    points[:2, 1] = _ROWS.start + (np.array([left.mean(), right.mean()]) - 0.5)
    return geometry.transform(np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))[:2], points)
