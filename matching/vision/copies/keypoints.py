"""Local features of a picture, which survive cropping and covering.

A descriptor is the signs of 64 cosine frequencies of the upright patch around a corner. Turning or
flipping the picture only moves and inverts those bits, so one description serves all eight turns.
"""

import struct
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from matching.vision.copies.borders import framings
from matching.vision.copies.pdq import to_grey

FORMAT_VERSION = 1
# Every picture is first brought to the area of a square with this side.
WORKING_SIDE = 320
# Longer strips are squeezed to this shape, which keeps their description small.
MAX_ASPECT = 6
# Six sizes, a third of an octave apart, let a crop be enlarged to twice its size and more.
LEVEL_STEP = 2 ** (1 / 3)
POINTS_PER_LEVEL = (130, 110, 90, 70, 50, 30)
MAX_POINTS = sum(POINTS_PER_LEVEL)
# Corners keep this far apart, so that one busy region cannot take them all.
POINT_SPACING = 7
# Low on purpose: skin and plain walls have only faint corners.
CORNER_QUALITY = 0.002
PATCH = 21
# The grey picture that verification compares is this much smaller than the working one.
GREY_SHRINK = 2
MAX_GREY_PIXELS = int(1.05 * (WORKING_SIDE / GREY_SHRINK) ** 2)

_HEADER = struct.Struct("<BHHH")
POINT_UNIT = 64  # stored positions are in 64ths of a pixel


def _frequencies() -> np.ndarray:
    """(vertical, horizontal) for each bit, lowest first; the last is the unused constant term."""
    pairs = sorted(np.ndindex(8, 8), key=lambda pair: (sum(pair), max(pair)))
    return np.array(pairs[1:] + pairs[:1])


def _filters() -> np.ndarray:
    offsets = np.arange(PATCH) - PATCH // 2
    # The window favours the middle, which moves least when the size is a little off.
    window = np.exp(-0.5 * (offsets / (0.3 * PATCH)) ** 2)
    waves = np.cos(np.pi / PATCH * np.outer(np.arange(8), np.arange(PATCH) + 0.5))
    waves[1:] -= (waves[1:] @ window / window.sum())[:, None]
    waves *= window
    return np.stack([np.outer(waves[v], waves[h]).ravel() for v, h in _FREQUENCIES], 1).astype(np.float32)


_FREQUENCIES = _frequencies()
_FILTERS = _filters()
_TRANSPOSED = np.array([_FREQUENCIES.tolist().index([h, v]) for v, h in _FREQUENCIES.tolist()])


@dataclass(frozen=True, eq=False)
class Keypoints:
    """A picture's corners and a small grey version of it. Store it encrypted: the grey shows the picture."""

    points: np.ndarray  # (n, 2) float32 x and y, in pixels of `grey`
    descriptors: np.ndarray  # (n,) uint64
    grey: np.ndarray

    def __len__(self) -> int:
        return len(self.points)

    def turned(self, turn: int) -> "Keypoints":
        """The description of the picture after turn 0 to 7: bit 0 mirrors, 1 upends, 2 transposes."""
        points, grey = self.points.copy(), self.grey
        bits = np.unpackbits(self.descriptors.view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
        for coordinate, axis in ((0, 1), (1, 0)):
            if turn >> coordinate & 1:
                points[:, coordinate] = grey.shape[axis] - 1 - points[:, coordinate]
                grey = np.flip(grey, axis)
                bits ^= (_FREQUENCIES[:, axis] % 2).astype(np.uint8)
        if turn & 4:
            points, grey, bits = points[:, ::-1], grey.T, bits.take(_TRANSPOSED, axis=1)
        return Keypoints(points, _pack(bits), grey)

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(FORMAT_VERSION, len(self), *self.grey.shape)
        points = np.rint(self.points * POINT_UNIT).astype("<u2")
        return header + self.descriptors.astype("<u8").tobytes() + points.tobytes() + self.grey.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError for anything but well-formed keypoints. No picture decoder is involved."""
        if len(data) < _HEADER.size or data[0] != FORMAT_VERSION:
            raise ValueError("These are not keypoints in a known format.")
        _, count, height, width = _HEADER.unpack_from(data)
        points_at = _HEADER.size + 8 * count
        grey_at = points_at + 4 * count
        possible = count <= MAX_POINTS and min(height, width) >= PATCH and height * width <= MAX_GREY_PIXELS
        if not possible or len(data) != grey_at + height * width:
            raise ValueError("The keypoints have the wrong size.")
        points = np.frombuffer(data, "<u2", 2 * count, points_at).reshape(-1, 2) / POINT_UNIT
        if (points > (width - 1, height - 1)).any():
            raise ValueError("The keypoints lie outside their picture.")
        descriptors = np.frombuffer(data, "<u8", count, _HEADER.size).astype(np.uint64)
        grey = np.frombuffer(data, np.uint8, offset=grey_at).reshape(height, width).copy()
        return cls(points.astype(np.float32), descriptors, grey)


def describe(bgr: np.ndarray) -> Keypoints:
    """Describe an 8-bit BGR (or grey) picture. A blank one has no points, and matches nothing."""
    inner = framings(to_grey(bgr), sharp_only=True)[-1]
    stretch = np.sqrt(np.clip(inner.shape[1] / inner.shape[0], 1 / MAX_ASPECT, MAX_ASPECT))
    size = np.array([WORKING_SIDE * stretch, WORKING_SIDE / stretch])
    working = _resize(inner, size)
    grey = _resize(working, size / GREY_SHRINK)
    points, patches = [], []
    for level, wanted in enumerate(POINTS_PER_LEVEL):
        picture = cv2.GaussianBlur(_resize(working, size / LEVEL_STEP**level), (5, 5), 1.0)
        corners = _corners(picture, wanted)
        windows = np.lib.stride_tricks.sliding_window_view(picture, (PATCH, PATCH))
        patches.append(windows[corners[:, 1], corners[:, 0]].reshape(-1, PATCH * PATCH))
        points.append((corners + PATCH / 2) * np.divide(grey.shape, picture.shape)[::-1] - 0.5)
    descriptors = _pack(np.concatenate(patches).astype(np.float32) @ _FILTERS > 0)
    return Keypoints(np.concatenate(points).astype(np.float32), descriptors, grey)


def _corners(picture: np.ndarray, wanted: int) -> np.ndarray:
    """x and y of the top left of each corner's patch."""
    margin = PATCH // 2
    room = picture[margin:-margin, margin:-margin]
    corners = cv2.goodFeaturesToTrack(room, wanted, CORNER_QUALITY, POINT_SPACING)
    return np.empty((0, 2), np.intp) if corners is None else corners.reshape(-1, 2).astype(np.intp)


def _resize(grey: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Halving and then interpolating is several times quicker than averaging by an odd factor."""
    width, height = round(size[0]), round(size[1])
    while grey.shape[1] >= 2 * width and grey.shape[0] >= 2 * height:
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR)


def _pack(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=1, bitorder="little").view(np.uint64).ravel()
