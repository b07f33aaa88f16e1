"""Pictures made by code, and the evaluation data's photos."""

import cv2
import numpy as np

from matching.evaluation.copies.report import spread
from tests.material import evaluation_files


def collage(seed, size=(360, 270)):
    """Overlapping blotches at several scales, which have corners everywhere as a photo does."""
    random = np.random.default_rng(seed)
    picture = np.zeros((size[1], size[0], 3), np.float32)
    for cells in (5, 14, 40):
        noise = random.random((cells, cells, 3), np.float32)
        picture += 75 * (cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC) > 0.5)
    return cv2.GaussianBlur(picture + 15, (3, 3), 0).astype(np.uint8)


def photos(folder, count, pattern="*.jpg"):
    return [cv2.imread(str(path)) for path in spread(evaluation_files(folder, pattern, count), count)]


def turns(bgr):
    return [np.rot90(side, quarter) for side in (bgr, bgr[:, ::-1]) for quarter in range(4)]


def owners(matches):
    return [match.owner for match in matches]
