"""Scaling, cutting and aligning pictures."""

import math

import cv2
import numpy as np

FACE_SIDE = 112
# Where ArcFace-style embedders expect the five landmarks.
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)


def shrink(pixels: np.ndarray, scale: float, multiple: int = 1) -> np.ndarray:
    """Halving, then one linear step: close to area averaging, and several times quicker.

    Each side is rounded to `multiple` where that stretches it only a little.
    """
    if scale >= 1:
        return pixels
    sides = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    size = [round(side / multiple) * multiple if side >= 4 * multiple else side for side in sides]
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = _halved(pixels)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def _halved(pixels: np.ndarray) -> np.ndarray:
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    return cv2.resize(pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def view(centre: np.ndarray, span: float, roll: float, side: int) -> np.ndarray:
    """The affine map to a square that shows `span` pixels around `centre`, undoing a clockwise roll."""
    cos, sin = math.cos(roll) * side / span, math.sin(roll) * side / span
    linear = np.array([[cos, sin], [-sin, cos]])
    return np.column_stack([linear, (side - 1) / 2 - linear @ centre])


def quarter_turned(small: np.ndarray, quarters: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A shrunk picture turned clockwise, and the affine map from that back to the picture of `shape`."""
    height, width = small.shape[:2]
    back = np.array(
        [
            [[1, 0, 0], [0, 1, 0]],
            [[0, 1, 0], [-1, 0, height]],
            [[-1, 0, width], [0, -1, height]],
            [[0, -1, width], [1, 0, 0]],
        ][quarters]
    )
    turned = cv2.rotate(small, quarters - 1) if quarters else small
    return turned, back * [[shape[1] / width], [shape[0] / height]]


def compose(first: np.ndarray, then: np.ndarray) -> np.ndarray:
    return then @ np.vstack([first, [0, 0, 1]])


def to_template(landmarks: np.ndarray) -> np.ndarray:
    """The least-squares turn, scale and shift that takes the landmarks to the template."""
    source, target = landmarks @ [1, 1j], TEMPLATE @ [1, 1j]
    offsets = source - source.mean()
    factor = np.vdot(offsets, target - target.mean()) / max(np.vdot(offsets, offsets).real, 1e-9)
    shift = target.mean() - factor * source.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def roll_of(landmarks: np.ndarray) -> float:
    """How far the head is turned clockwise, in radians."""
    matrix = to_template(landmarks)
    return math.atan2(matrix[0, 1], matrix[0, 0])


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def warp(pixels: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    """Cuts a square through an affine map, averaging first where it shrinks much, so as not to alias."""
    halvings = int(-math.log2(max(math.hypot(matrix[0, 0], matrix[0, 1]), 1e-3)))
    if halvings > 0:
        step = 2**halvings
        corners = transform(
            cv2.invertAffineTransform(matrix), np.array([[0, 0], [side, 0], [0, side], [side, side]])
        )
        bounds = np.array(pixels.shape[1::-1])
        start = np.clip(corners.min(axis=0) - step, 0, bounds).astype(int)
        size = (np.clip(corners.max(axis=0) + 2 * step, 0, bounds).astype(int) - start) // step
        if size.min() > 0:
            end = start + size * step
            pixels = pixels[start[1] : end[1], start[0] : end[0]]
            for _ in range(halvings):
                pixels = _halved(pixels)
            matrix = np.column_stack([matrix[:, :2] * step, transform(matrix, start + (step - 1) / 2)])
    return cv2.warpAffine(pixels, matrix, (side, side), flags=cv2.INTER_LINEAR)


def aligned_face(pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return warp(pixels, to_template(landmarks), FACE_SIDE)
