"""Pictures like those of a gallery site, from drawn people or from the user's own photos."""

import random
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path

import cv2
import numpy as np

from matching.evaluation.faces.people import pictures_in
from matching.evaluation.faces.subjects import read_pixels
from matching.vision.analyser import Analyser
from protection.devtools.benchmarks.harness.comparison import CannotRun
from protection.devtools.demo import drawn_people

WIDTHS = (640, 800, 1024, 1280, 1600, 1920)
# Height over width. There are five, so that every shape meets every width.
SHAPES = (2 / 3, 3 / 4, 9 / 16, 2 / 3, 3 / 4)
# How many of the user's files are looked at.
SAMPLE = 120


class WebPhotos:
    """Two in three have a face. The user's portraits are set on their other photos, or on drawn scenes."""

    def __init__(self, analyser: Analyser, folder: Path | None) -> None:
        faces, scenes = _sorted_out(analyser, folder) if folder else ([], [])
        self._faces = cycle(faces) if faces else (_decoded(drawn_people.portrait(n)) for n in count())
        self._scenes = cycle(scenes) if scenes else (_decoded(drawn_people.scene(n)) for n in count())
        self._chance = random.Random(0)

    def __iter__(self) -> Iterator[np.ndarray]:
        for number, (width, shape) in enumerate(zip(cycle(WIDTHS), cycle(SHAPES))):
            yield self.make((width, round(width * shape)), face=(number + number // len(WIDTHS)) % 3 > 0)

    def make(self, size: tuple[int, int], *, face: bool) -> np.ndarray:
        canvas = cv2.resize(next(self._scenes), size, interpolation=cv2.INTER_CUBIC)
        if face:
            photo = next(self._faces)
            scale = self._chance.uniform(0.4, 0.9) * min(size[0] / photo.shape[1], size[1] / photo.shape[0])
            photo = cv2.resize(photo, None, fx=scale, fy=scale)
            top, left = (
                round((canvas.shape[a] - photo.shape[a]) * self._chance.uniform(0.2, 0.8)) for a in (0, 1)
            )
            canvas[top : top + photo.shape[0], left : left + photo.shape[1]] = photo
        return canvas


def _sorted_out(analyser: Analyser, folder: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Pictures with a face and without, taken evenly from the folder's own files and each folder in it."""
    branches = [pictures_in(folder)] + [
        [
            path
            for inner in sorted([branch, *branch.rglob("*/")])
            if inner.is_dir()
            for path in pictures_in(inner)
        ]
        for branch in sorted(folder.iterdir())
        if branch.is_dir()
    ]
    branches = [branch for branch in branches if branch]
    if not branches:
        raise CannotRun(f"{folder} has no pictures.")
    chance = random.Random(0)
    paths = [p for b in branches for p in chance.sample(b, min(len(b), max(1, SAMPLE // len(branches))))]
    chosen = chance.sample(paths, min(SAMPLE, len(paths)))
    faces: list[np.ndarray] = []
    scenes: list[np.ndarray] = []
    for path in chosen:
        if (pixels := read_pixels(analyser, path)) is not None:
            [result] = analyser.analyse_images([cv2.imencode(".jpg", pixels)[1].tobytes()])
            (faces if getattr(result, "faces", ()) else scenes).append(pixels)
    return faces, scenes


def _decoded(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
