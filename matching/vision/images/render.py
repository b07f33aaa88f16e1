"""JPEGs for people to look at. They are made from pixels alone, so no metadata survives."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from matching.vision.images import geometry
from matching.vision.results import Box, Landmarks

if TYPE_CHECKING:
    from matching.vision.images.decode import Picture

CROP_SIDE = 320
# Hair and ears help to recognise someone; more would show what a reviewer need not see.
CROP_MARGIN = 1.6
# A blurred picture keeps this many blobs across: enough for the layout, too few for any detail.
BLUR_CELLS = 12


def jpeg(pixels: np.ndarray, quality: int = 88) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def bounded(pixels: np.ndarray, max_side: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    scale = max_side / max(height, width)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def face_crop(picture: "Picture", box: Box, landmarks: Landmarks | None, side: int) -> np.ndarray:
    x, y, width, height = np.array(box) / picture.scale
    roll = geometry.roll_of(np.array(landmarks)) if landmarks else 0.0
    span = max(width, height, 1.0) * CROP_MARGIN
    return geometry.warp(
        picture.pixels, geometry.view(np.array([x + width / 2, y + height / 2]), span, roll, side), side
    )


def blurred(pixels: np.ndarray) -> np.ndarray:
    """Shrinking discards the detail, where a blur alone could be partly undone."""
    cells = cv2.GaussianBlur(bounded(pixels, BLUR_CELLS), (3, 3), 0)
    return cv2.resize(cells, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
