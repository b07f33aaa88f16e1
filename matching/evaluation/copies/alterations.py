"""The changes that people make to a picture when they repost it, for measuring copy detection."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator


@dataclass(frozen=True)
class Alteration:
    name: str
    change: Callable[[np.ndarray, Generator], np.ndarray]

    def apply(self, bgr: np.ndarray, random: Generator) -> np.ndarray:
        """The altered picture, saved as a JPEG again as any repost is."""
        return recompress(self.change(bgr, random), 85)


def recompress(bgr: np.ndarray, quality: int) -> np.ndarray:
    _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


def resize(bgr: np.ndarray, factor: float) -> np.ndarray:
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(bgr, None, fx=factor, fy=factor, interpolation=method)


def add_border(bgr: np.ndarray, random: Generator) -> np.ndarray:
    """A frame, a letterbox or a pillarbox, in black, white or any colour."""
    height, width = bgr.shape[:2]
    share = random.uniform(0.03, 0.25)
    rows, columns = ((1, 1), (1, 0), (0, 1))[random.integers(3)]
    above, beside = round(rows * share * height), round(columns * share * width)
    colour = ((0, 0, 0), (255, 255, 255), random.integers(0, 256, 3).tolist())[random.integers(3)]
    return cv2.copyMakeBorder(bgr, above, above, beside, beside, cv2.BORDER_CONSTANT, value=colour)


def add_corner_text(bgr: np.ndarray, random: Generator) -> np.ndarray:
    """A site's name, a fifth of the picture wide."""
    height, width = bgr.shape[:2]
    text, font = "site.example", cv2.FONT_HERSHEY_SIMPLEX
    scale = width / 5 / cv2.getTextSize(text, font, 1, 1)[0][0]
    (text_width, text_height), _ = cv2.getTextSize(text, font, scale, 1)
    margin = width // 50
    x = (margin, width - margin - text_width)[random.integers(2)]
    y = (margin + text_height, height - margin)[random.integers(2)]
    return cv2.putText(bgr.copy(), text, (x, y), font, scale, (255, 255, 255), 1, cv2.LINE_AA)


def crop(bgr: np.ndarray, share: float, random: Generator) -> np.ndarray:
    """Cut `share` off both the width and the height, from anywhere."""
    height, width = bgr.shape[:2]
    rows, columns = round(height * (1 - share)), round(width * (1 - share))
    top, left = random.integers(height - rows + 1), random.integers(width - columns + 1)
    return bgr[top : top + rows, left : left + columns]


def cover_middle(bgr: np.ndarray, random: Generator) -> np.ndarray:
    """Hide where a portrait's face is, under a box, a mosaic or a blur."""
    height, width = bgr.shape[:2]
    covered = bgr.copy()
    face = covered[round(0.25 * height) : round(0.75 * height), round(0.3 * width) : round(0.7 * width)]
    coarse = cv2.resize(face, (6, 7), interpolation=cv2.INTER_AREA)
    style = random.integers(3)
    method = cv2.INTER_NEAREST if style == 1 else cv2.INTER_CUBIC
    face[:] = cv2.resize(coarse, face.shape[1::-1], interpolation=method) if style else 0
    return covered


def add_banner(bgr: np.ndarray, share: float = 0.2) -> np.ndarray:
    """The same busy advertisement over the bottom of any picture."""
    banner = np.full((120, 640, 3), (90, 30, 150), np.uint8)
    for x in range(0, 640, 32):
        cv2.circle(banner, (x + 16, 108), 3 + x % 7, (0, 220, 255), -1, cv2.LINE_AA)
    for text, y, scale in (
        ("WWW.SITE.EXAMPLE 24/7", 45, 1.5),
        ("New pictures daily - join #8391 & win", 85, 1),
    ):
        cv2.putText(banner, text, (12, y), cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2, cv2.LINE_AA)
    rows = max(1, round(share * bgr.shape[0]))
    return np.vstack([bgr[:-rows], cv2.resize(banner, (bgr.shape[1], rows), interpolation=cv2.INTER_AREA)])


ALTERATIONS = (
    Alteration("resized", lambda bgr, random: resize(bgr, random.choice([0.5, 0.75, 1.5]))),
    Alteration("recompressed", lambda bgr, random: recompress(bgr, int(random.integers(30, 60)))),
    Alteration("mirrored", lambda bgr, _: cv2.flip(bgr, 1)),
    Alteration("turned", lambda bgr, random: np.rot90(bgr, int(random.integers(1, 4)))),
    Alteration("bordered", add_border),
    Alteration("corner text", add_corner_text),
    Alteration("cropped 5%", lambda bgr, random: crop(bgr, 0.05, random)),
    Alteration("cropped 20%", lambda bgr, random: crop(bgr, 0.2, random)),
    Alteration("cropped 40%", lambda bgr, random: crop(bgr, 0.4, random)),
    Alteration("face covered", cover_middle),
    Alteration(
        "cropped 20%, mirrored, resized",
        lambda bgr, random: resize(cv2.flip(crop(bgr, 0.2, random), 1), 0.75),
    ),
    Alteration("banner added", lambda bgr, _: add_banner(bgr)),
)
