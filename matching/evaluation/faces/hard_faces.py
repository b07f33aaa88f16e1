"""Makes the faces that are hard to find: covered as a poster would, or small and sideways."""

import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from matching.evaluation.faces import subjects
from matching.evaluation.faces.alterations import QUALITY, in_a_1080p_frame, rolled, shot_of
from matching.evaluation.faces.people import read_photo
from matching.evaluation.faces.subjects import AnalysedPhoto, Progress, Subject
from matching.evaluation.faces.trial import Protocol
from matching.vision.analyser import Analyser
from matching.vision.faces.kinds.classifier import FaceKind
from matching.vision.faces.kinds.covers import Cover, EyeBar, EyeMosaic, FaceMask
from matching.vision.images import render
from matching.vision.results import Face, Failure

Item = TypeVar("Item")
Result = TypeVar("Result")

SIDEWAYS_SIZE = 60
_BARS = [(0, 0, 0)] * 6 + [(255, 255, 255), (90, 90, 90)]
# White, off-white, two blues, black, pink, beige and grey.
_MASKS = [
    *((240, 240, 240), (220, 225, 225), (230, 205, 160), (225, 190, 140)),
    *((35, 35, 35), (215, 200, 240), (175, 200, 225), (150, 150, 150)),
]


def _cover(kind: FaceKind, chance: random.Random) -> Cover:
    """Of any size, place and colour, so that it is never the one that references have."""
    between = chance.uniform
    if kind is FaceKind.BAR:
        return EyeBar(chance.choice(_BARS), between(64, 92), between(13, 24), between(-2.5, 2.5))
    if kind is FaceKind.MOSAIC:
        return EyeMosaic(between(5, 11), between(66, 92), between(17, 28), between(-2.5, 2.5))
    return FaceMask(chance.choice(_MASKS), between(72, 88), between(60, 67), chance.choice([0, 2, 3]))


def _worn(pixels: np.ndarray, drawn: np.ndarray, face_size: float, chance: random.Random) -> np.ndarray:
    """A mask was there when the photo was taken, so it has some of the photo's light, and its grain."""
    light = (
        cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), (0, 0), face_size / 12)[..., None] / 255
    )
    grain = np.random.default_rng(chance.getrandbits(32)).normal(0, chance.uniform(0, 3), light.shape)
    shaded = drawn * (1 - chance.uniform(0, 0.6) * (1 - light)) + grain
    return np.where(
        (drawn != pixels).any(axis=2, keepdims=True), shaded.clip(0, 255).astype(np.uint8), pixels
    )


def _covered_face(analyser: Analyser, photo: AnalysedPhoto, kind: FaceKind) -> Face | None:
    pixels = subjects.read_pixels(analyser, photo.path)
    if photo.face is None or pixels is None:
        return None
    scale, chance = pixels.shape[1] / photo.width, random.Random(read_photo(photo.path) + kind.encode())
    drawn = _cover(kind, chance).draw(pixels, np.array(photo.face.landmarks) * scale)
    if kind is FaceKind.MASK:
        drawn = _worn(pixels, drawn, photo.face.size * scale, chance)
    data, (x, y) = render.jpeg(drawn, QUALITY), subjects.centre(photo.face)
    face = subjects.nearest_face(analyser.analyse_images([data], closely=True)[0], (x * scale, y * scale))
    return _mirrored(analyser, data, face)


def _mirrored(analyser: Analyser, data: bytes, face: Face | None) -> Face | None:
    if face is None or isinstance(variants := analyser.variants(data, [face]), Failure):
        return face
    return replace(face, mirrored=variants[0].mirrored)


def _each(
    analyser: Analyser, work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> list[Result]:
    results = []
    with ThreadPoolExecutor(analyser.workers) as threads:
        for result in threads.map(work, items):
            results.append(result)
            progress(stage, len(results), len(items))
    return results


def covered_faces(
    analyser: Analyser, photos: Sequence[AnalysedPhoto], kind: FaceKind, progress: Progress
) -> list[Face | None]:
    """Each photo's face, as it is found again in a covered copy of the whole photo."""
    stage = f"Faces with a {kind}"
    return _each(analyser, lambda photo: _covered_face(analyser, photo, kind), photos, stage, progress)


def small_and_sideways(
    analyser: Analyser, photos: Sequence[AnalysedPhoto], progress: Progress
) -> list[Face | None]:
    def found(numbered: tuple[int, AnalysedPhoto]) -> Face | None:
        number, photo = numbered
        if (shot := shot_of(analyser, photo)) is None:
            return None
        shot = in_a_1080p_frame(rolled(shot, (90, 270)[number % 2]), SIDEWAYS_SIZE)
        [result] = analyser.analyse_images([shot.jpeg()], closely=True)
        return subjects.nearest_face(result, tuple(shot.centre))

    return _each(analyser, found, list(enumerate(photos)), "Small and sideways", progress)


def with_variants(
    analyser: Analyser,
    people: Sequence[Subject],
    protocol: Protocol,
    progress: Progress,
    *,
    covered: bool = True,
) -> list[Subject]:
    """For the clients' reference photos, and for every profile."""
    clients = [each for each in people if len(each.frontal) >= protocol.min_photos]
    wanted = {photo: covered for each in clients for photo in each.frontal[: protocol.references]}
    wanted |= {photo: False for each in people for photo in each.profile}

    def completed(photo: AnalysedPhoto) -> AnalysedPhoto:
        if photo.face is None:
            return photo
        answer = analyser.variants(read_photo(photo.path), [photo.face], covered=wanted[photo])
        if isinstance(answer, Failure):
            return photo
        return replace(photo, face=replace(photo.face, mirrored=answer[0].mirrored), variants=answer[0])

    done = dict(zip(wanted, _each(analyser, completed, list(wanted), "References", progress), strict=True))
    return [replace(each, photos=tuple(done.get(photo, photo) for photo in each.photos)) for each in people]
