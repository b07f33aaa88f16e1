"""What every look-back index does, and the checks and arithmetic that they share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from matching.vision.errors import EngineError
from matching.vision.faces.calibration import Calibration
from matching.vision.results import Vector

# Longer than any address that a web server accepts by default.
MAX_URL_BYTES = 65_535
# How far from unit length a vector may be.
LENGTH_TOLERANCE = 1e-3


class IndexUnusable(EngineError):
    """The index cannot be read or made. The message tells the operator what to do."""


@dataclass(frozen=True)
class IndexHit:
    """A media URL that may show the client. Fetch and match it again before believing it."""

    url: str = field(repr=False)
    day: date
    score: float


@dataclass(frozen=True)
class Day:
    model_id: str
    day: date
    faces: int
    size: int  # bytes of storage, URLs included


class FaceIndex(Protocol):
    def add(self, model_id: str, faces: Sequence[tuple[str, Vector]], day: date) -> None:
        """Store (media URL, unit vector that is not centred) pairs. Safe across threads and processes."""

    def search(
        self, calibration: Calibration, references: ArrayLike, threshold: float, since: date = date.min
    ) -> list[IndexHit]:
        """Every URL with a face that scores `threshold` with any reference, once each, best first.

        Stored vectors are rounded, so faces up to about 0.02 short of it may come too; none is lost.
        """

    def days(self) -> list[Day]:
        """What is stored, by model and then by day."""

    def expire(self, before: date) -> None:
        """Delete every earlier day, of every model."""

    def delete_all(self) -> None:
        """Leave nothing behind."""


def checked_model_id(model_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", model_id):
        raise ValueError(f"{model_id!r} is not a model id.")
    return model_id


def checked_faces(faces: Sequence[tuple[str, Vector]]) -> tuple[list[bytes], np.ndarray]:
    """The encoded URLs and the vectors as rows. One bad face refuses the batch before any is written."""
    urls = [url.encode() for url, _ in faces]
    if not all(urls) or max(map(len, urls)) > MAX_URL_BYTES or b"\0" in b"".join(urls):
        raise ValueError(f"A URL must have 1 to {MAX_URL_BYTES:,} bytes, and no NUL.")
    vectors = np.array([vector for _, vector in faces], np.float32)
    if vectors.ndim != 2 or not (abs(np.linalg.norm(vectors, axis=1) - 1) <= LENGTH_TOLERANCE).all():
        raise ValueError("The index takes vectors of unit length.")
    return urls, vectors


class Query:
    """A search, with a test on the plain product that rules most faces out before they are centred."""

    def __init__(self, calibration: Calibration, references: ArrayLike, threshold: float) -> None:
        self.model_id = checked_model_id(calibration.model_id)
        self.mean = calibration.mean
        self.references = calibration.centre(references)
        self.threshold = threshold
        if not 0 < threshold <= 1 or not np.isfinite(self.references).all():
            raise ValueError("A search needs finite references and a threshold above 0 and at most 1.")
        # No unit vector is nearer to the mean than this.
        self.least_length = max(1 - LENGTH_TOLERANCE - float(np.linalg.norm(self.mean)), 1e-6)
        # A face that reaches the threshold with a reference has at least this product with it.
        self.least_products = self.references @ self.mean + threshold * self.least_length

    def check_dimension(self, dimension: int) -> None:
        if dimension != len(self.mean):
            raise ValueError(f"The model {self.model_id} has vectors of {dimension} numbers.")


def best_of_each_url(hits: Iterable[IndexHit]) -> list[IndexHit]:
    best: dict[str, IndexHit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, -hit.day.toordinal(), hit.url)):
        best.setdefault(hit.url, hit)
    return list(best.values())
