"""Which side of a face is seen."""

from enum import StrEnum

import numpy as np

from matching.vision.images import geometry
from matching.vision.results import Face

# How far the nose is off the face's middle line, in heights from the eyes to the mouth. Nearly all frontal
# photos stay under 0.13, and 19 in 20 true profiles are over 0.26. Any between count as clear.
PROFILE_TURN = 0.25


class FaceView(StrEnum):
    """Left and right are the person's own. The values are stored."""

    FRONT = "front"
    LEFT = "left"
    RIGHT = "right"


def view_of(face: Face) -> FaceView:
    if not face.landmarks:
        return FaceView.FRONT
    points = np.array(face.landmarks)
    upright = geometry.transform(geometry.to_template(points), points)
    eyes, nose, mouth = upright[:2].mean(axis=0), upright[2], upright[3:].mean(axis=0)
    turn = (nose[0] - (eyes[0] + mouth[0]) / 2) / max(mouth[1] - eyes[1], 1)
    if abs(turn) < PROFILE_TURN:
        return FaceView.FRONT
    # A nose that points to the viewer's left shows the person's left cheek.
    return FaceView.LEFT if turn < 0 else FaceView.RIGHT
