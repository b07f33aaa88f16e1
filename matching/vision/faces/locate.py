"""Finds faces at any roll.

The detector is sure of a face only within about 30° of upright. Beyond that it gives a weak box, or
a strong one with upright landmarks that are wrong. So its boxes are only proposals, and each goes
through two more steps that together cost a fifth of an embedding:

1. A sheet of small crops, turned every way, shows by its scores which way is up.
2. One large upright crop gives the landmarks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from matching.vision.faces.detector import CENTRE, GRID, LANDMARKS, SCORE, SIDES, best_of_each
from matching.vision.faces.steps import Steps, complete, together
from matching.vision.images import geometry

# The upright search sees about 720 × 400, where a 60 px face of a 1080p frame is still 22 px.
SEARCH_PIXELS = 290_000
# Large pictures are often sheets of many frames, so they are shrunk less, up to this area.
MIN_SEARCH_SCALE = 1 / 3
MAX_SEARCH_PIXELS = 1_500_000
# Three more searches, a quarter turn apart, see this share of its side.
TURNED_SCALE = 0.36
# The closer turned searches see this many times the upright search's area: 29 px of a 60 px face in 1080p.
CLOSER_AREA = 1.7
# The detector loses a face that fills the frame; it is found again in a thumbnail of this side.
THUMBNAIL_SIDE = 128

# A face 45° from every search scores about 0.4, and so does much clutter. A sheet tells them apart.
PROPOSAL_SCORE = 0.3
SURE_SCORE = 0.7
# A proposal this strong is probably upright, and is tried as it stands first.
CLEAR_SCORE = 0.87
MAX_DOUBTFUL = 8
# Smaller faces hold too little to recognise, and all look alike to the embedder.
MIN_FACE_SIZE = 18

TURNS = 12
SHEET_TILE, SHEET_FACE, SHEET_SCORE = 48, 32, 0.6
# Only at this size do the landmarks follow the remaining roll.
FINAL_TILE, FINAL_FACE, FACE_SCORE = 192, 150, 0.7
# Cells of the grid that score within this of the best are averaged, which steadies the landmarks.
NEARLY_BEST = 0.05
# Upside-down and sideways faces stay below this in the close look, so one above it needs no sheet.
UPRIGHT_SCORE = 0.92
# Beyond this the landmarks lag behind the true roll, and the last step is repeated.
MAX_REMAINING_ROLL = math.radians(12)

_CUT_SIDE = SHEET_TILE * 3 // 2
_TILE_VIEWS = [
    geometry.view(np.full(2, (_CUT_SIDE - 1) / 2), SHEET_TILE, math.tau * n / TURNS, SHEET_TILE)
    for n in range(TURNS)
]


@dataclass(frozen=True, eq=False)
class Located:
    centre: np.ndarray
    size: float
    score: float
    landmarks: np.ndarray

    @cached_property
    def roll(self) -> float:
        return geometry.roll_of(self.landmarks)

    def overlaps(self, other: "Located") -> bool:
        small, large = sorted((self.size, other.size))
        return large < 2 * small and math.dist(self.centre, other.centre) < 0.4 * large


class Eyes(Protocol):
    """A detector, in this process or in another."""

    def look(self, views: Sequence[np.ndarray], min_score: float) -> list[np.ndarray]: ...


class Locator:
    def __init__(self, detector: Eyes) -> None:
        self._detector = detector

    def locate(self, pixels: np.ndarray, limit: int) -> tuple[list[Located], int]:
        """Faces, largest first, and how many more there seemed to be beyond the limit."""
        return self.locate_all([pixels], limit)[0]

    def locate_all(
        self, pictures: Sequence[np.ndarray], limit: int, *, closely: bool = False
    ) -> list[tuple[list[Located], int]]:
        """The detector is given each step's views of all the pictures at once.

        With `closely`, a picture that gives no face is searched turned again, at a larger size.
        """
        search = together([_locate(pixels, limit, closely) for pixels in pictures])
        return complete(search, lambda views: self._detector.look(views, PROPOSAL_SCORE))


def _locate(pixels: np.ndarray, limit: int, closely: bool) -> Steps[tuple[list[Located], int]]:
    area = pixels.shape[0] * pixels.shape[1]
    wanted = min(max(SEARCH_PIXELS, area * MIN_SEARCH_SCALE**2), MAX_SEARCH_PIXELS)
    search = geometry.shrink(pixels, math.sqrt(wanted / area), GRID)
    turned = geometry.shrink(search, TURNED_SCALE * max(1, SEARCH_PIXELS / area) ** 0.25, GRID)
    thumbnail = geometry.shrink(turned, THUMBNAIL_SIDE / max(turned.shape[:2]))
    views = [(search, 0), (turned, 1), (turned, 2), (turned, 3), (thumbnail, 0)]
    faces, left_out = yield from _search(pixels, views, limit)
    if closely and not faces and turned is not search:
        closer = geometry.shrink(pixels, math.sqrt(min(wanted * CLOSER_AREA, MAX_SEARCH_PIXELS) / area), GRID)
        return (yield from _search(pixels, [(closer, 1), (closer, 2), (closer, 3)], limit))
    return faces, left_out


def _search(
    pixels: np.ndarray, smaller: list[tuple[np.ndarray, int]], limit: int
) -> Steps[tuple[list[Located], int]]:
    """Takes shrunk copies of the picture, each with the quarter turns to give it."""
    proposals = [face for face in (yield from _propose(pixels, smaller)) if face.size >= MIN_FACE_SIZE]
    sure = _largest_first([face for face in proposals if face.score >= SURE_SCORE])
    doubtful = [face for face in proposals if face.score < SURE_SCORE][:MAX_DOUBTFUL]
    tried = sure[:limit] + doubtful
    settled = yield from together([_settle(pixels, proposal) for proposal in tried])
    faces: list[Located] = []
    for proposal, face in zip(tried, settled, strict=True):
        if face and not any(map(proposal.overlaps, faces)):
            faces.append(face)
    faces = [face for face in _distinct(faces) if face.size >= MIN_FACE_SIZE]
    return _largest_first(faces)[:limit], max(0, len(sure) - limit)


def _propose(pixels: np.ndarray, smaller: list[tuple[np.ndarray, int]]) -> Steps[list[Located]]:
    """Best first."""
    views = [geometry.quarter_turned(small, quarters, pixels.shape) for small, quarters in smaller]
    answers = yield [view for view, _ in views]
    return _distinct(
        [
            _located(row, back)
            for (_, back), rows in zip(views, answers, strict=True)
            for row in best_of_each(rows)
        ]
    )


def _settle(pixels: np.ndarray, proposal: Located) -> Steps[Located | None]:
    guess = None
    if proposal.score >= CLEAR_SCORE:
        guess = yield from _look_closely(pixels, proposal, proposal.roll)
    steady = guess is not None and _agree(guess.roll, proposal.roll)
    if guess and steady and guess.score >= UPRIGHT_SCORE:
        return guess
    upright = yield from _turn_upright(pixels, proposal)
    if upright is None:
        # Some profiles and half-covered faces are clear at full size, and nothing on a sheet.
        return guess or (proposal if proposal.score >= CLEAR_SCORE else None)
    rough, roll = upright
    if steady and _agree(proposal.roll, roll):
        return guess
    face = yield from _look_closely(pixels, rough, roll)
    if face and not _agree(face.roll, roll):
        face = (yield from _look_closely(pixels, face, face.roll)) or face
    if guess and (face is None or guess.score > face.score + NEARLY_BEST / 2):
        return guess
    if face is None and min(proposal.score, rough.score) >= SURE_SCORE:
        # A tiny or blurred face can be clear when small and dissolve when enlarged.
        return replace(rough, score=FACE_SCORE)
    return face


def _turn_upright(pixels: np.ndarray, proposal: Located) -> Steps[tuple[Located, float] | None]:
    """The face as the best tile shows it, and the roll around which the tiles score highest."""
    span = proposal.size * SHEET_TILE / SHEET_FACE
    # Turning one small cut is much quicker than cutting the picture twelve times.
    to_cut = geometry.view(proposal.centre, span * 1.5, 0, _CUT_SIDE)
    cut = geometry.warp(pixels, to_cut, _CUT_SIDE)
    [rows] = yield [np.hstack([cv2.warpAffine(cut, view, (SHEET_TILE, SHEET_TILE)) for view in _TILE_VIEWS])]
    if not len(rows):
        return None
    tiles = (rows[:, CENTRE][:, 0] // SHEET_TILE).clip(0, TURNS - 1).astype(int)
    central = np.hypot(*(rows[:, CENTRE] % SHEET_TILE - SHEET_TILE / 2).T) < SHEET_FACE / 2
    scores = np.zeros(TURNS)
    np.maximum.at(scores, tiles[central], rows[central, SCORE])
    # The true way up has good neighbours on both sides; a lucky upside-down tile does not.
    weights = scores**4
    best = int((weights + (np.roll(weights, 1) + np.roll(weights, -1)) / 2).argmax())
    if scores[best] < SHEET_SCORE:
        return None
    steps = np.arange(-2, 3)
    roll = math.tau / TURNS * (best + np.average(steps, weights=weights[(best + steps) % TURNS]))
    row = rows[np.where(central & (tiles == best), rows[:, SCORE], 0).argmax()]
    to_sheet = geometry.compose(to_cut, _TILE_VIEWS[best]) + np.array([[0, 0, best * SHEET_TILE], [0, 0, 0]])
    return _located(row, cv2.invertAffineTransform(to_sheet)), float(roll)


def _look_closely(pixels: np.ndarray, rough: Located, roll: float) -> Steps[Located | None]:
    view = geometry.view(rough.centre, rough.size * FINAL_TILE / FINAL_FACE, roll, FINAL_TILE)
    [rows] = yield [geometry.warp(pixels, view, FINAL_TILE)]
    central = np.hypot(*(rows[:, CENTRE] - FINAL_TILE / 2).T) < 0.4 * FINAL_FACE
    rows = rows[central & (rows[:, SCORE] >= FACE_SCORE)]
    if not len(rows):
        return None
    best = rows[:, SCORE].max()
    row = rows[rows[:, SCORE] >= best - NEARLY_BEST].mean(axis=0)
    row[SCORE] = best
    return _located(row, cv2.invertAffineTransform(view))


def _agree(first: float, second: float) -> bool:
    return abs(math.remainder(first - second, math.tau)) <= MAX_REMAINING_ROLL


def _located(row: np.ndarray, back: np.ndarray) -> Located:
    return Located(
        centre=geometry.transform(back, row[CENTRE]),
        size=math.sqrt(row[SIDES].prod()) * math.sqrt(abs(back[0, 0] * back[1, 1] - back[0, 1] * back[1, 0])),
        score=float(row[SCORE]),
        landmarks=geometry.transform(back, row[LANDMARKS].reshape(5, 2)),
    )


def _distinct(faces: list[Located]) -> list[Located]:
    """Best first, without those that overlap a better one."""
    kept: list[Located] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(map(face.overlaps, kept)):
            kept.append(face)
    return kept


def _largest_first(faces: list[Located]) -> list[Located]:
    return sorted(faces, key=lambda face: -face.size)
