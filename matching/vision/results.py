"""What the engine answers with. Coordinates are pixels of the upright picture at its full size."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from matching.vision.copies import Fingerprint, Keypoints

Vector: TypeAlias = NDArray[np.float32]
# Left, top, width, height.
Box: TypeAlias = tuple[float, float, float, float]
Point: TypeAlias = tuple[float, float]
# Both eyes, the nose, both corners of the mouth; each pair from the viewer's left.
Landmarks: TypeAlias = tuple[Point, Point, Point, Point, Point]


class Code(StrEnum):
    """Why an item failed. The values are stored, so they never change."""

    NOT_AN_IMAGE = "not_an_image"
    UNSUPPORTED_FORMAT = "unsupported_format"
    FILE_TOO_LARGE = "file_too_large"
    TOO_MANY_PIXELS = "too_many_pixels"
    TOO_MANY_FRAMES = "too_many_frames"
    EXTREME_SHAPE = "extreme_shape"
    CORRUPT = "corrupt"
    NO_VIDEO = "no_video"
    NO_FACE = "no_face"
    FACE_TOO_SMALL = "face_too_small"
    BLURRED = "blurred"
    SEVERAL_FACES = "several_faces"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    OUT_OF_MEMORY = "out_of_memory"


@dataclass(frozen=True)
class Failure:
    """For `unsupported_format`, the detail is the name of the format; otherwise it is English for logs."""

    code: Code
    detail: str = ""


class Rejected(Exception):
    """Raised inside an analysis process, and answered as a `Failure`."""

    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(code, detail)
        self.failure = Failure(code, detail)


@dataclass(frozen=True, eq=False)
class Face:
    box: Box
    landmarks: Landmarks
    score: float
    # The geometric mean of the sides of the box around the face when it is upright.
    size: float
    # Unit length and not centred, so that a new calibration rewrites nothing.
    vector: Vector = field(repr=False)
    # False for a face too small, blurred or doubtful to keep. It is still worth comparing.
    usable: bool
    # By which its kind is told.
    texture: Vector = field(default_factory=lambda: np.empty(0, np.float32), repr=False)
    # The vector of its mirror image, once it has had a second look.
    mirrored: Vector | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Variants:
    """Further vectors of one face."""

    mirrored: Vector = field(repr=False)
    # One for each group of `covers.ON_REFERENCES`, if they were asked for.
    covered: tuple[Vector, ...] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False)
class Analysis:
    width: int
    height: int
    format: str
    # Largest first.
    faces: tuple[Face, ...] = ()
    # An animation (the rest describes its first frame) or a video (the rest is empty).
    moving: bool = False
    # Faces beyond `limits.MAX_FACES`, which were not examined.
    faces_left_out: int = 0
    # None only for a video.
    fingerprint: Fingerprint | None = field(default=None, repr=False)
    # Only when the caller asked for them.
    keypoints: Keypoints | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Portrait:
    """A photo that passed the enrolment checks."""

    face: Face
    crop: bytes = field(repr=False)
    # Of the whole photo.
    fingerprint: Fingerprint = field(repr=False)
    variants: Variants | None = field(default=None, repr=False)

    @property
    def vector(self) -> Vector:
        return self.face.vector


@dataclass(frozen=True)
class CleanPhoto:
    """An upright JPEG without metadata."""

    data: bytes = field(repr=False)
    width: int
    height: int


@dataclass(frozen=True)
class Probe:
    format: str
    width: int
    height: int
    moving: bool


@dataclass
class RunCounts:
    """What the models have been given to do."""

    runs: int = 0
    pixels: int = 0
    # Runs whose input had another shape than that session's last.
    shape_changes: int = 0
    # Processor time inside the runs.
    seconds: float = 0.0
