"""Finding cropped and covered copies among many watched pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic

import cv2
import numpy as np

from matching.vision.copies.alignment import MAX_SCALE, MIN_INLIERS, agreement
from matching.vision.copies.hashlist import Owner, expand_ranges
from matching.vision.copies.keypoints import Keypoints
from matching.vision.copies.pdq import TURNS

# Descriptors are filed under their lowest frequencies, which change least between copies.
KEY_BITS = 20
# A key this common (a watermark on every picture) is read only so far, which bounds a search.
MAX_BUCKET = 200
# Stricter than in verification, since a vote is one among very many comparisons.
VOTE_DISTANCE = 11
# So many voting points must roughly keep their arrangement, to within this many pixels.
MIN_VOTES = 4
VOTE_ERROR = 3.0
# A search ends once this many pictures have failed that quick test, or full verification.
MAX_SCATTERED = 12
MAX_FAILURES = 4


@dataclass(frozen=True, slots=True)
class KeypointMatch(Generic[Owner]):
    owner: Owner
    score: float  # the share of the overlapping detail that is the same, from 0.55 to 1


class KeypointIndex(Generic[Owner]):
    """Watched pictures, each with an owner: any hashable value that the caller wants back.

    It never changes once built, so any number of threads may search it.
    """

    def __init__(self, entries: Iterable[tuple[Owner, Keypoints]]) -> None:
        self._entries = [(owner, watched) for owner, watched in entries if len(watched) >= MIN_INLIERS]
        described = [watched.descriptors for _, watched in self._entries]
        descriptors = np.concatenate([np.empty(0, np.uint64), *described])
        pictures = np.repeat(np.arange(len(described), dtype=np.int32), [len(each) for each in described])
        points = np.concatenate([np.empty((0, 2), np.float32), *(each.points for _, each in self._entries)])
        keys = _keys(descriptors)
        order = np.argsort(keys)
        self._descriptors, self._pictures, self._points = descriptors[order], pictures[order], points[order]
        sizes = np.bincount(keys, minlength=1 << KEY_BITS)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)
        self._sizes = np.minimum(sizes, MAX_BUCKET).astype(np.int32)

    def __len__(self) -> int:
        return len(self._entries)

    def search(self, seen: Keypoints) -> list[KeypointMatch[Owner]]:
        """Every owner of a picture that `seen` is a copy of, once each, best first."""
        if not self._entries or len(seen) < MIN_INLIERS:
            return []
        turns = [seen.turned(turn) for turn in range(TURNS)]
        scores: dict[Owner, float] = {}
        failures = 0
        for picture, turn in self._shortlist(turns):
            owner, watched = self._entries[picture]
            if owner in scores:
                continue
            if (score := agreement(watched, turns[turn])) is not None:
                scores[owner] = score
            elif (failures := failures + 1) == MAX_FAILURES:
                break
        return sorted((KeypointMatch(*item) for item in scores.items()), key=lambda match: -match.score)

    def _shortlist(self, turns: list[Keypoints]) -> Iterator[tuple[int, int]]:
        """Watched pictures with the turn of the seen one that resembles them, likeliest first."""
        queries = np.concatenate([turned.descriptors for turned in turns])
        keys = _keys(queries)
        asked, rows = expand_ranges(self._starts[keys], self._sizes[keys])
        near = np.bitwise_count(queries[asked] ^ self._descriptors[rows]) <= VOTE_DISTANCE
        asked, rows = asked[near], rows[near]
        points = np.concatenate([turned.points for turned in turns])
        ballots = self._pictures[rows] * TURNS + asked // len(turns[0])
        # A point that many pictures have counts for little.
        weights = np.bincount(ballots, 1 / np.bincount(asked)[asked])
        listed = np.flatnonzero(np.bincount(ballots) >= MIN_VOTES)
        scattered = 0
        for ballot in listed[np.argsort(-weights[listed])].tolist():
            votes = ballots == ballot
            if _keep_arrangement(points[asked[votes]], self._points[rows[votes]]):
                yield divmod(ballot, TURNS)
            elif (scattered := scattered + 1) == MAX_SCATTERED:
                return


def _keep_arrangement(seen: np.ndarray, watched: np.ndarray) -> bool:
    transform, inliers = cv2.estimateAffinePartial2D(
        seen, watched, ransacReprojThreshold=VOTE_ERROR, maxIters=100, refineIters=0
    )
    # Descriptors are upright, so a fit that needs a large rotation is chance.
    if transform is None or transform[0, 0] < max(1 / MAX_SCALE, 2 * abs(transform[1, 0])):
        return False
    # One corner is often found at several sizes; that is one witness.
    places = np.rint(seen[inliers.ravel() > 0] / (2 * VOTE_ERROR))
    return len(set(map(tuple, places.tolist()))) >= MIN_VOTES


def _keys(descriptors: np.ndarray) -> np.ndarray:
    return (descriptors & np.uint64((1 << KEY_BITS) - 1)).astype(np.int32)
