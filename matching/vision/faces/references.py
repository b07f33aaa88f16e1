"""From the vectors of a client's photos to the references that are searched for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from matching.vision.copies import HashList
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.gallery import GalleryEntry, Owner
from matching.vision.faces.kinds.classifier import FaceKind
from matching.vision.faces.kinds.covers import GROUP_OF
from matching.vision.faces.kinds.turn import FaceView, view_of
from matching.vision.results import Face, Portrait, Variants, Vector

# Each reference is another chance for a stranger to match.
MAX_REFERENCES = 4
# A photo that was saved again scores above this; two shots of one sitting score below.
DUPLICATE_SCORE = 0.98
COPY_SCORE = 0.85
# Two photos resemble each other from this share of the wide threshold, which few strangers reach.
OUTLIER_SHARE = 0.75
SIDE_SHARE = 0.6
# The weight of the side photos, or of the covered copies, beside the frontal photos.
KIND_SHARE = 0.45


@dataclass(frozen=True, eq=False)
class Enrolled:
    """The face in one of a client's photos."""

    vector: Vector = field(repr=False)
    view: FaceView = FaceView.FRONT
    variants: Variants | None = field(default=None, repr=False)

    @classmethod
    def of(cls, face: Face, variants: Variants | None) -> Self:
        return cls(face.vector, view_of(face), variants)

    @property
    def both_ways(self) -> Vector:
        return self.vector if self.variants is None else _mean([self.vector, self.variants.mirrored])


def entry_for(
    owner: Owner, photos: Sequence[Enrolled], calibration: Calibration, threshold: float
) -> GalleryEntry[Owner]:
    """What one client is searched for with, as each kind of face."""
    sides = [photo for photo in photos if photo.view is not FaceView.FRONT]
    fronts = [photo for photo in photos if photo.view is FaceView.FRONT] or photos
    looks = [[fronts[n] for n in group] for group in _looks([photo.vector for photo in fronts], calibration)]
    by_kind = {
        kind: [_pooled(look, _as_kind(kind, look, sides), kind, calibration) for look in looks]
        for kind in calibration.kinds
    }
    return GalleryEntry(owner, combine([photo.vector for photo in photos], calibration), threshold, by_kind)


def _as_kind(kind: FaceKind, look: Sequence[Enrolled], sides: Sequence[Enrolled]) -> list[Vector]:
    if kind is FaceKind.PROFILE:
        return [photo.both_ways for photo in sides]
    drawn = [photo.variants.covered for photo in look if photo.variants]
    return [each[GROUP_OF[kind]] for each in drawn if each]


def _pooled(
    look: Sequence[Enrolled], of_kind: list[Vector], kind: FaceKind, calibration: Calibration
) -> Vector:
    """Each part loses its own mean first. Otherwise any two faces with the same cover look alike."""
    moved = _mean([photo.both_ways for photo in look]) - calibration.mean + calibration.kinds[kind].mean
    return (1 - KIND_SHARE) * moved + KIND_SHARE * _mean(of_kind) if of_kind else moved


def _mean(vectors: Sequence[Vector]) -> Vector:
    return np.asarray(np.mean(vectors, axis=0), np.float32)


def combine(vectors: Sequence[Vector], calibration: Calibration) -> list[Vector]:
    """One mean for each look, the best-supported first. Like the vectors, they are not centred."""
    return [_mean([vectors[n] for n in group]) for group in _looks(vectors, calibration)]


def _looks(vectors: Sequence[Vector], calibration: Calibration) -> list[list[int]]:
    """Photos are grouped while they would find each other. Those that would not, such as an old
    look beside a new one, stay apart, because their mean might find neither.
    """
    groups = [[n] for n in range(len(vectors))]
    while len(groups) > 1:
        centred = calibration.centre([_mean([vectors[n] for n in group]) for group in groups])
        scores = np.where(np.tri(len(groups), dtype=bool), -np.inf, centred @ centred.T)
        first, second = np.unravel_index(scores.argmax(), scores.shape)
        if (
            scores[first, second] < calibration.thresholds[Sensitivity.NORMAL]
            and len(groups) <= MAX_REFERENCES
        ):
            break
        groups[first] += groups.pop(second)
    return sorted(groups, key=len, reverse=True)


def unlike_the_rest(photos: Sequence[Enrolled], calibration: Calibration) -> list[int]:
    """As `outliers`. A side view is far from any one frontal photo, so it is held against them together."""
    fronts = [n for n, photo in enumerate(photos) if photo.view is FaceView.FRONT]
    if not fronts:
        return outliers([photo.vector for photo in photos], calibration)
    unlike = [fronts[n] for n in outliers([photos[n].vector for n in fronts], calibration)]
    agreed = [photos[n].both_ways for n in fronts if n not in unlike]
    least = SIDE_SHARE * calibration.thresholds[Sensitivity.WIDE]
    for n, photo in enumerate(photos):
        if n not in fronts and not (agreed and calibration.score(_mean(agreed), photo.both_ways) >= least):
            unlike.append(n)
    return sorted(unlike)


def outliers(vectors: Sequence[Vector], calibration: Calibration) -> list[int]:
    """The indexes of photos that do not resemble the rest, and may show someone else.

    Photos are linked by likeness, and those outside the largest linked group are returned, so two
    photos of a second person cannot vouch for each other. With no one largest group, all are.
    """
    if len(vectors) < 2:
        return []
    centred = calibration.centre(vectors)
    linked = centred @ centred.T >= OUTLIER_SHARE * calibration.thresholds[Sensitivity.WIDE]
    for _ in range(len(vectors).bit_length()):
        linked = linked @ linked
    sizes = linked.sum(axis=1)
    largest = sizes == sizes.max()
    return np.flatnonzero(~largest).tolist() if largest.sum() == sizes.max() else list(range(len(vectors)))


def is_duplicate(vector: Vector, others: Sequence[Vector], calibration: Calibration) -> bool:
    """Whether the face is so like one of the others that the photo adds nothing."""
    return bool((calibration.centre(others) @ calibration.centre(vector)[0] >= DUPLICATE_SCORE).any())


def is_copy(portrait: Portrait, others: Sequence[Portrait], calibration: Calibration) -> bool:
    """Whether the photo is one of the others, resized, recompressed or mirrored.

    Those changes move the vector as far as a second shot of the same sitting does, so the whole
    picture has to agree as well.
    """
    alike = [other for other in others if calibration.score(portrait.vector, other.vector) >= COPY_SCORE]
    return bool(HashList((0, other.fingerprint) for other in alike).search(portrait.fingerprint))
