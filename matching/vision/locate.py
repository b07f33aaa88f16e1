"""Finds faces at any roll.

The detector notices most turned faces but gives them upright landmarks. So its boxes are only
proposals: each is looked at again, turned every way, and aligned from the way that fits best.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from matching.vision import geometry
from matching.vision.detector import CENTRE, LANDMARKS, SCORE, SIDES, Detector

SEARCH_PIXELS = 360_000
PROPOSAL_SCORE = 0.4
FACE_SCORE = 0.7
TURNS = 12
TILE = 64


@dataclass(frozen=True, eq=False)
class Located:
    centre: np.ndarray
    size: float
    score: float
    landmarks: np.ndarray


class Locator:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def locate(self, pixels: np.ndarray, limit: int) -> tuple[list[Located], int]:
        """Faces, largest first, and how many more there seemed to be beyond the limit."""
        proposals = self._propose(pixels)
        faces = [face for proposal in proposals[:limit] if (face := self._settle(pixels, proposal))]
        return sorted(_distinct(faces), key=lambda face: -face.size), max(0, len(proposals) - limit)

    def _propose(self, pixels: np.ndarray) -> list[Located]:
        scale = min(1.0, math.sqrt(SEARCH_PIXELS / pixels[..., 0].size))
        small = geometry.shrink(pixels, scale)
        rows = self._detector.detect(small, PROPOSAL_SCORE)
        found = [_located(row, np.eye(2, 3) / scale) for row in rows]
        further = min(0.5, 320 / max(small.shape))
        turned = cv2.transpose(geometry.shrink(small, further))
        back = np.eye(2, 3)[::-1] / (scale * further)
        found += [_located(row, back) for row in self._detector.detect(turned, PROPOSAL_SCORE)]
        return sorted(_distinct(found), key=lambda face: -face.size)

    def _settle(self, pixels: np.ndarray, proposal: Located) -> Located | None:
        views = [
            geometry.view(proposal.centre, proposal.size * 1.6, math.tau * n / TURNS, TILE)
            for n in range(TURNS)
        ]
        sheet = np.hstack([geometry.warp(pixels, view, TILE) for view in views])
        rows = self._detector.detect(sheet, 0.5)
        if not len(rows):
            return None
        turn = min(TURNS - 1, int(rows[0][1] // TILE))
        face = _located(rows[0], cv2.invertAffineTransform(views[turn] + [[0, 0, turn * TILE], [0, 0, 0]]))
        view = geometry.view(face.centre, face.size * 1.6, geometry.roll_of(face.landmarks), 128)
        rows = self._detector.detect(geometry.warp(pixels, view, 128), FACE_SCORE)
        return _located(rows[0], cv2.invertAffineTransform(view)) if len(rows) else None


def _located(row: np.ndarray, back: np.ndarray) -> Located:
    return Located(
        centre=geometry.transform(back, row[CENTRE]),
        size=math.sqrt(row[SIDES].prod()) * math.hypot(back[0, 0], back[0, 1]),
        score=float(row[SCORE]),
        landmarks=geometry.transform(back, row[LANDMARKS].reshape(5, 2)),
    )


def _distinct(faces: list[Located]) -> list[Located]:
    kept: list[Located] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if all(math.dist(face.centre, other.centre) > 0.5 * min(face.size, other.size) for other in kept):
            kept.append(face)
    return kept
