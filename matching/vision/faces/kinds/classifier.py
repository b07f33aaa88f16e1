"""Tells the kind of a face. Each kind has its own references, mean and thresholds."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from matching.vision.faces.kinds.turn import FaceView, view_of
from matching.vision.results import Face, Vector

# A clear face that is taken for a covered one is still compared as a clear one too, so these odds are enough.
LEAST_ODDS = 0.1
# With these odds it is plainly covered.
SURE_ODDS = 10

# Rows of the aligned face: brow, eyes, cheeks, mouth and chin. Columns: the middle, and both sides.
_ROWS = ((22, 36), (44, 60), (66, 78), (84, 100), (102, 111))
_COLUMNS = (np.r_[47:65], np.r_[28:47, 65:84])
_BROW, _CHEEKS = 0, 2
# Four measures of edges, one of light and two of colour.
TEXTURE_LENGTH = len(_ROWS) * len(_COLUMNS) * 7


class FaceKind(StrEnum):
    """The values are stored."""

    CLEAR = "clear"
    PROFILE = "profile"
    BAR = "bar"
    MOSAIC = "mosaic"
    MASK = "mask"


COVERED = (FaceKind.BAR, FaceKind.MOSAIC, FaceKind.MASK)


def texture(aligned: np.ndarray) -> Vector:
    """The edges and colours of ten parts of the face, each against the rest. It does not identify anybody."""
    lab = cv2.cvtColor(aligned, cv2.COLOR_BGR2LAB).astype(np.float32)
    across, down = (np.abs(cv2.Sobel(lab[..., 0], cv2.CV_32F, *way)) for way in ((1, 0), (0, 1)))
    layers = np.dstack([lab, across, down, np.sqrt(across + down), np.minimum(across, down)])
    bands = np.array([layers[top:bottom].mean(axis=0) for top, bottom in _ROWS])
    parts = np.stack([bands[:, columns].mean(axis=1) for columns in _COLUMNS], axis=1)
    light, colour, edges = np.log1p(parts[..., :1]), parts[..., 1:3], np.log1p(parts[..., 3:])
    hues = [np.linalg.norm(colour - colour[row].mean(axis=0), axis=2) for row in (_BROW, _CHEEKS)]
    measures = [edges - edges.mean(axis=(0, 1)), np.abs(light - light[_BROW].mean()), *np.log1p(hues)]
    return np.dstack(measures).ravel().astype(np.float32)


@dataclass(frozen=True, eq=False)
class KindClassifier:
    # A row for each of `COVERED`: the weights of the texture, then a bias, for log odds against no cover.
    weights: np.ndarray = field(repr=False)

    def kind_of(self, face: Face, least_odds: float = LEAST_ODDS) -> FaceKind:
        if view_of(face) is not FaceView.FRONT:
            return FaceKind.PROFILE
        if len(face.texture) != TEXTURE_LENGTH:
            return FaceKind.CLEAR
        odds = self.weights[:, :-1] @ face.texture + self.weights[:, -1]
        return COVERED[int(odds.argmax())] if odds.max() >= math.log(least_odds) else FaceKind.CLEAR
