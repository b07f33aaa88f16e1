"""People's photos, analysed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from matching.evaluation.faces.people import Person, is_profile, read_photo
from matching.vision.analyser import Analyser
from matching.vision.faces.references import Enrolled
from matching.vision.results import Analysis, Face, Failure, Point, Variants, Vector

# Called with the name of a stage, how much of it is done, and its total.
Progress: TypeAlias = Callable[[str, int, int], None]

BATCH = 32


@dataclass(frozen=True, eq=False)
class AnalysedPhoto:
    path: Path
    # 0 for a file that could not be read.
    width: int
    # The face nearest the centre is taken to be the person's.
    face: Face | None
    bystanders: tuple[Face, ...] = ()
    variants: Variants | None = None


@dataclass(frozen=True, eq=False)
class Subject:
    person: Person
    photos: tuple[AnalysedPhoto, ...]

    @property
    def frontal(self) -> list[AnalysedPhoto]:
        return [photo for photo in self.photos if not is_profile(photo.path)]

    @property
    def profile(self) -> list[AnalysedPhoto]:
        return [photo for photo in self.photos if is_profile(photo.path)]


def analyse(analyser: Analyser, people: Sequence[Person], progress: Progress) -> list[Subject]:
    paths = [path for person in people for path in person.photos]
    photos: dict[Path, AnalysedPhoto] = {}
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        results = analyser.analyse_images([read_photo(path) for path in batch], closely=True)
        photos |= {path: _photo(path, result) for path, result in zip(batch, results, strict=True)}
        progress("Photos", len(photos), len(paths))
    return [Subject(person, tuple(photos[path] for path in person.photos)) for person in people]


def read_pixels(analyser: Analyser, path: Path) -> np.ndarray | None:
    """Even the operator's own files are opened only in an analysis process, which writes a plain JPEG."""
    clean = analyser.clean_photo(read_photo(path))
    return (
        None
        if isinstance(clean, Failure)
        else cv2.imdecode(np.frombuffer(clean.data, np.uint8), cv2.IMREAD_COLOR)
    )


def vectors(photos: Sequence[AnalysedPhoto]) -> list[Vector]:
    return [photo.face.vector for photo in photos if photo.face]


def enrolled(photos: Sequence[AnalysedPhoto]) -> list[Enrolled]:
    return [Enrolled.of(photo.face, photo.variants) for photo in photos if photo.face]


def centre(face: Face) -> Point:
    x, y, width, height = face.box
    return x + width / 2, y + height / 2


def nearest_face(result: Analysis | Failure, point: Point) -> Face | None:
    faces = () if isinstance(result, Failure) else result.faces
    return min(faces, key=lambda face: math.dist(centre(face), point), default=None)


def _photo(path: Path, result: Analysis | Failure) -> AnalysedPhoto:
    if isinstance(result, Failure):
        return AnalysedPhoto(path, width=0, face=None)
    face = nearest_face(result, (result.width / 2, result.height / 2))
    return AnalysedPhoto(
        path, result.width, face, tuple(other for other in result.faces if other is not face)
    )
