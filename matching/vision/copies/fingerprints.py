"""What is remembered of a picture so that its copies can be recognised."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from matching.vision.copies.borders import MAX_BORDERS, framings
from matching.vision.copies.pdq import (
    HASH_BYTES,
    MIN_QUALITY,
    MIN_SIDE,
    TURNS,
    exact_luma,
    hash_turns,
    to_grey,
)

FORMAT_VERSION = 1
# The whole picture, the inside of each border, and a thumbnail's enlargement.
MAX_VIEWS = MAX_BORDERS + 2
# Up to this side PDQ does not blur at all, and a thumbnail's hash strays from its original's.
THUMBNAIL_SIDE = 128
ENLARGED = (384, 384)
# With less picture than this, the border decides the hash, and unrelated pictures would match.
MIN_PICTURE_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class View:
    """The hashes of one framing of a picture."""

    hashes: bytes  # upright first; all eight turns, or the upright one alone when imported
    quality: int
    mostly_border: bool = False

    @property
    def upright(self) -> bytes:
        return self.hashes[:HASH_BYTES]


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """A picture's PDQ hashes: as it stands, and with its plain borders trimmed."""

    views: tuple[View, ...]

    @classmethod
    def from_pdq(cls, pdq: bytes, quality: int = 100) -> Self:
        """A hash made elsewhere. It finds turned and bordered copies too, through their own views."""
        if len(pdq) != HASH_BYTES or not 0 <= quality <= 100:
            raise ValueError("A PDQ hash has 256 bits and a quality from 0 to 100.")
        return cls((View(bytes(pdq), quality),))

    @property
    def pdq(self) -> bytes:
        """The standard hash of the whole picture, as any other PDQ software computes it."""
        return self.views[0].upright

    @property
    def quality(self) -> int:
        return self.views[0].quality

    @property
    def watched_views(self) -> tuple[View, ...]:
        """The views that are telling enough to be watched for or handed to a platform."""
        return tuple(view for view in self.views if view.quality >= MIN_QUALITY and not view.mostly_border)

    @property
    def usable(self) -> bool:
        """False for a blank or nearly featureless picture, which can match nothing."""
        return bool(self.watched_views)

    def to_bytes(self) -> bytes:
        turns = len(self.views[0].hashes) // HASH_BYTES
        views = (bytes([view.quality, view.mostly_border]) + view.hashes for view in self.views)
        return bytes([FORMAT_VERSION, len(self.views), turns]) + b"".join(views)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError unless `data` is exactly what `to_bytes` could have written."""
        if len(data) < 3 or data[0] != FORMAT_VERSION:
            raise ValueError("This is not a fingerprint in a known format.")
        count, turns = data[1], data[2]
        size = 2 + turns * HASH_BYTES
        if not 1 <= count <= MAX_VIEWS or turns not in (1, TURNS) or len(data) != 3 + count * size:
            raise ValueError("The fingerprint has the wrong size.")
        records = [bytes(data[start : start + size]) for start in range(3, len(data), size)]
        if any(record[0] > 100 or record[1] > 1 for record in records):
            raise ValueError("The fingerprint is damaged.")
        return cls(tuple(View(record[2:], record[0], bool(record[1])) for record in records))


def hashes_in(stored: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Every hash of many stored fingerprints, as rows of four words, and the place of each row's fingerprint.

    It passes over anything but what `fingerprint` makes, and is far quicker than `from_bytes`.
    """
    size = 2 + TURNS * HASH_BYTES
    counts, spare = np.divmod(np.fromiter(map(len, stored), np.intp, len(stored)) - 3, size)
    counts[spare != 0] = 0
    whole = stored if counts.all() else [data for data, count in zip(stored, counts, strict=True) if count]
    views = np.frombuffer(b"".join([data[3:] for data in whole]), np.uint8).reshape(-1, size)
    hashes = np.ascontiguousarray(views[:, 2:]).view(np.uint64).reshape(-1, HASH_BYTES // 8)
    return hashes, np.repeat(np.arange(len(stored)), counts * TURNS)


def fingerprint(bgr: np.ndarray) -> Fingerprint:
    """Hash an 8-bit BGR (or grey) picture or video frame."""
    pictures = framings(to_grey(bgr))
    inner = pictures[-1]
    pictures[0] = exact_luma(bgr, pictures[0])
    views = [View(*hash_turns(grey), inner.size < MIN_PICTURE_SHARE * grey.size) for grey in pictures]
    if MIN_SIDE <= min(inner.shape) <= THUMBNAIL_SIDE:
        views.append(View(*hash_turns(cv2.resize(inner, ENLARGED))))
    return Fingerprint(tuple(views))
