"""Draws a bar, a mosaic or a mask on a face. Lengths are pixels of the aligned face."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from matching.vision.faces.kinds.classifier import FaceKind
from matching.vision.images import geometry

# Blue, green, red.
Colour: TypeAlias = tuple[int, int, int]

_MIDDLE, _EYE_LINE = geometry.TEMPLATE[:2].mean(axis=0).tolist()
# OpenCV takes points as whole numbers, with this many binary places.
_PLACES = 4


@dataclass(frozen=True)
class EyeBar:
    colour: Colour = (0, 0, 0)
    width: float = 78
    height: float = 19
    # How far below the eyes its middle is.
    drop: float = 0

    def draw(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        drawn = pixels.copy()
        _fill(drawn, landmarks, _across_the_eyes(self.width, self.height, self.drop), self.colour)
        return drawn


@dataclass(frozen=True)
class EyeMosaic:
    block: float = 8
    width: float = 80
    height: float = 23
    drop: float = 0

    def draw(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """The blocks follow the picture's edges, not the face, as an editor's do."""
        block = self.block / np.hypot(*geometry.to_template(landmarks)[0, :2])
        size = pixels.shape[1::-1]
        small = cv2.resize(
            pixels, [max(1, round(side / block)) for side in size], interpolation=cv2.INTER_AREA
        )
        inside = np.zeros(pixels.shape[:2], np.uint8)
        _fill(inside, landmarks, _across_the_eyes(self.width, self.height, self.drop), (255, 255, 255))
        blocks = cv2.resize(small, size, interpolation=cv2.INTER_NEAREST)
        return np.where(inside[..., None] > 127, blocks, pixels)


@dataclass(frozen=True)
class FaceMask:
    colour: Colour = (235, 235, 235)
    width: float = 80
    # Where it crosses the nose.
    top: float = 63
    pleats: int = 3

    def draw(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        drawn, half = pixels.copy(), self.width / 2
        side = [(0.2, self.top + 1), (1, self.top + 7), (0.97, 88), (0.78, 104), (0.42, 116), (0, 120)]
        outline = [(_MIDDLE + share * half, y) for share, y in side]
        outline += [(2 * _MIDDLE - x, y) for x, y in reversed(outline)]
        _fill(drawn, landmarks, outline, self.colour)
        shade = (round(self.colour[0] * 0.86), round(self.colour[1] * 0.86), round(self.colour[2] * 0.86))
        for y in np.linspace(self.top + 6, 112, self.pleats + 2)[1:-1].tolist():
            _fill(drawn, landmarks, _across_the_eyes(1.5 * half, 0.8, y - _EYE_LINE), shade)
        return drawn


Cover: TypeAlias = EyeBar | EyeMosaic | FaceMask

# What is drawn on a client's own photos. Each group's vectors are averaged, and stored in this order.
ON_REFERENCES: tuple[tuple[Cover, ...], ...] = (
    (EyeBar(), EyeBar((255, 255, 255), 72, 16), EyeMosaic(), EyeMosaic(10, 76, 21)),
    (FaceMask(), FaceMask((228, 200, 150), 76, 65, 0), FaceMask((35, 35, 35), 84, 62, 0)),
)
GROUP_OF = {FaceKind.BAR: 0, FaceKind.MOSAIC: 0, FaceKind.MASK: 1}


def _across_the_eyes(width: float, height: float, drop: float) -> np.ndarray:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2]
    return corners + np.array([_MIDDLE, _EYE_LINE + drop])


def _fill(
    pixels: np.ndarray, landmarks: np.ndarray, outline: np.ndarray | list[tuple[float, float]], colour: Colour
) -> None:
    back = cv2.invertAffineTransform(geometry.to_template(landmarks))
    points = np.rint(geometry.transform(back, np.asarray(outline)) * 2**_PLACES).astype(np.int32)
    cv2.fillPoly(pixels, [points], colour, cv2.LINE_AA, _PLACES)
