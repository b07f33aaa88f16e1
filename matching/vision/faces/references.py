"""From the vectors of a client's photos to the references that are searched for."""

from collections.abc import Sequence

import numpy as np

from matching.vision.copies import HashList
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.results import Portrait, Vector

# Each reference is another chance for a stranger to match.
MAX_REFERENCES = 4
# A photo that was saved again scores above this; two shots of one sitting score below.
DUPLICATE_SCORE = 0.98
COPY_SCORE = 0.85
# Two photos resemble each other from this share of the wide threshold, which few strangers reach.
OUTLIER_SHARE = 0.75


def combine(vectors: Sequence[Vector], calibration: Calibration) -> list[Vector]:
    """One mean for each look, the best-supported first. Like the vectors, they are not centred.

    Photos are averaged while they would find each other. Those that would not, such as an old
    look beside a new one, stay apart, because their mean might find neither.
    """
    groups = [[vector] for vector in vectors]
    while len(groups) > 1:
        centred = calibration.centre([np.mean(group, axis=0) for group in groups])
        scores = np.where(np.tri(len(groups), dtype=bool), -np.inf, centred @ centred.T)
        first, second = np.unravel_index(scores.argmax(), scores.shape)
        if (
            scores[first, second] < calibration.thresholds[Sensitivity.NORMAL]
            and len(groups) <= MAX_REFERENCES
        ):
            break
        groups[first] += groups.pop(second)
    groups.sort(key=len, reverse=True)
    return [np.asarray(np.mean(group, axis=0), np.float32) for group in groups]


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
