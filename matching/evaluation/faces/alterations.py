"""The ways in which a photo changes when it is posted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from matching.evaluation.faces.subjects import AnalysedPhoto, centre, read_pixels
from matching.vision.analyser import Analyser
from matching.vision.images import geometry, render

QUALITY = 90
# A dim room: a fifth of the light, and a sensor's noise.
DARK_GAIN, DARK_NOISE = 0.2, 2.0
ROLL_STEP = 15


@dataclass(frozen=True, eq=False)
class Shot:
    """A picture, and the centre and size of the face that it is about."""

    pixels: np.ndarray
    centre: np.ndarray
    size: float
    quality: int = QUALITY

    def jpeg(self) -> bytes:
        return render.jpeg(self.pixels, self.quality)


Alteration: TypeAlias = Callable[[Shot], Shot]


def shot_of(analyser: Analyser, photo: AnalysedPhoto) -> Shot | None:
    pixels = read_pixels(analyser, photo.path)
    if photo.face is None or pixels is None:
        return None
    scale = pixels.shape[1] / photo.width
    return Shot(pixels, np.array(centre(photo.face)) * scale, photo.face.size * scale)


def rolled(shot: Shot, degrees: float) -> Shot:
    """On a square large enough to lose no corner."""
    height, width = shot.pixels.shape[:2]
    side = math.ceil(math.hypot(height, width))
    view = geometry.view(np.array([width, height]) / 2, side, math.radians(-degrees), side)
    return Shot(geometry.warp(shot.pixels, view, side), geometry.transform(view, shot.centre), shot.size)


def mirrored(shot: Shot) -> Shot:
    x, y = shot.centre
    return Shot(cv2.flip(shot.pixels, 1), np.array([shot.pixels.shape[1] - x, y]), shot.size)


def compressed(shot: Shot) -> Shot:
    return Shot(shot.pixels, shot.centre, shot.size, quality=15)


def dark(shot: Shot) -> Shot:
    noise = np.random.default_rng(0).normal(0, DARK_NOISE, shot.pixels.shape)
    return Shot(
        (shot.pixels * DARK_GAIN + noise).clip(0, 255).round().astype(np.uint8), shot.centre, shot.size
    )


def filling_the_frame(shot: Shot) -> Shot:
    """A face is taller than its size, so brow and chin touch the edges."""
    side, span = 2000, shot.size * 1.15
    pixels = geometry.warp(shot.pixels, geometry.view(shot.centre, span, 0, side), side)
    return Shot(pixels, np.full(2, side / 2), shot.size * side / span)


def resized(shot: Shot, size: float) -> Shot:
    scale = size / shot.size
    sides = [max(1, round(side * scale)) for side in shot.pixels.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return Shot(cv2.resize(shot.pixels, sides, interpolation=method), shot.centre * scale, size)


def in_a_1080p_frame(shot: Shot, size: float) -> Shot:
    small, place = resized(shot, size), np.array([1270.0, 410.0])
    frame = np.full((1080, 1920, 3), 110, np.uint8)
    shift = np.column_stack([np.eye(2), np.rint(place - small.centre)])
    cv2.warpAffine(small.pixels, shift, (1920, 1080), frame, borderMode=cv2.BORDER_TRANSPARENT)
    return Shot(frame, place, size)


ROLLS: dict[str, Alteration] = {
    f"Rolled {degrees}°": partial(rolled, degrees=degrees) for degrees in range(ROLL_STEP, 360, ROLL_STEP)
}
ALTERATIONS: dict[str, Alteration] = {
    "Unaltered": lambda shot: shot,
    "Mirrored": mirrored,
    "JPEG quality 15": compressed,
    "Dark": dark,
    "Face filling a 2,000 px frame": filling_the_frame,
    "60 px face in a 1080p frame": partial(in_a_1080p_frame, size=60),
    "32 px face": partial(resized, size=32),
    **ROLLS,
}
