"""Finding cropped and covered copies among many watched pictures."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Self

import cv2
import numpy as np

from matching.vision.copies.alignment import MAX_SCALE, MIN_INLIERS, agreement
from matching.vision.copies.hashlist import Owner, expand_ranges
from matching.vision.copies.keypoints import POINT_UNIT, Keypoints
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
# Bounds the memory that sorting takes.
MERGED_AT_ONCE = 4000


@dataclass(frozen=True, slots=True)
class KeypointMatch(Generic[Owner]):
    owner: Owner
    score: float  # the share of the overlapping detail that is the same, from 0.55 to 1


@dataclass(frozen=True, slots=True)
class _Entry(Generic[Owner]):
    key: Hashable
    owner: Owner
    whole: Keypoints | None


class KeypointIndex(Generic[Owner]):
    """Watched pictures, each with an owner: any hashable value that the caller wants back.

    It never changes once built, so any number of threads may search it. `changed` gives another.
    With `load`, it holds a quarter of each picture, and asks for the whole by its key when one looks likely.
    """

    def __init__(
        self,
        entries: Iterable[tuple[Owner, Keypoints]],
        load: Callable[[Any], Keypoints | None] | None = None,
    ) -> None:
        self._load = load
        self._entries: dict[int, _Entry[Owner]] = {}
        # One row for each point, in the order of their descriptors' keys.
        self._descriptors, self._pictures = np.empty(0, np.uint64), np.empty(0, np.int32)
        self._points = np.empty(0, np.uint32)  # see `_packed`
        self._counts = self._starts = self._sizes = np.zeros(1 << KEY_BITS, np.int32)
        self._change(((number, *entry) for number, entry in enumerate(entries)), ())

    def changed(
        self, added: Iterable[tuple[Hashable, Owner, Keypoints]], removed: Collection[Hashable] = ()
    ) -> Self:
        """With more pictures, each under a key, and without those of some keys. Nothing is sorted again."""
        other = copy(self)
        other._change(added, removed)
        return other

    def _change(
        self, added: Iterable[tuple[Hashable, Owner, Keypoints]], removed: Collection[Hashable]
    ) -> None:
        gone = [number for number, entry in self._entries.items() if entry.key in removed]
        self._entries = dict(self._entries)
        if gone:
            self._remove(gone)
        usable = (entry for entry in added if len(entry[2]) >= MIN_INLIERS)
        while self._insert(islice(usable, MERGED_AT_ONCE)):
            pass

    def _remove(self, numbers: list[int]) -> None:
        is_gone = np.zeros(max(self._entries) + 1, bool)
        is_gone[numbers] = True
        kept = ~is_gone[self._pictures]
        self._recount(-np.bincount(_keys(self._descriptors[~kept]), minlength=1 << KEY_BITS))
        self._descriptors, self._pictures = self._descriptors[kept], self._pictures[kept]
        self._points = self._points[kept]
        for number in numbers:
            del self._entries[number]

    def _insert(self, added: Iterable[tuple[Hashable, Owner, Keypoints]]) -> bool:
        parts = []
        for number, (key, owner, watched) in enumerate(added, max(self._entries, default=-1) + 1):
            self._entries[number] = _Entry(key, owner, None if self._load else watched)
            parts.append(
                (watched.descriptors, np.full(len(watched), number, np.int32), _packed(watched.points))
            )
        if not parts:
            return False
        descriptors, pictures, points = map(np.concatenate, zip(*parts, strict=True))
        keys = _keys(descriptors)
        order = np.argsort(keys)
        # Ahead of the older points of each key, so that a crowded key hides no new picture.
        places = self._starts[keys[order]]
        self._descriptors = np.insert(self._descriptors, places, descriptors[order])
        self._pictures = np.insert(self._pictures, places, pictures[order])
        self._points = np.insert(self._points, places, points[order])
        self._recount(np.bincount(keys, minlength=1 << KEY_BITS))
        return True

    def _recount(self, change: np.ndarray) -> None:
        self._counts = (self._counts + change).astype(np.int32)
        self._starts = np.cumsum(self._counts, dtype=np.int32) - self._counts
        self._sizes = np.minimum(self._counts, MAX_BUCKET)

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
            entry = self._entries[picture]
            if (owner := entry.owner) in scores:
                continue
            if (watched := self._load(entry.key) if self._load else entry.whole) is None:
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
            if _keep_arrangement(points[asked[votes]], _unpacked(self._points[rows[votes]])):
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


def _packed(points: np.ndarray) -> np.ndarray:
    """x and y in one word, as finely as they are stored."""
    return np.ascontiguousarray(np.rint(points * POINT_UNIT), np.uint16).view(np.uint32).ravel()


def _unpacked(words: np.ndarray) -> np.ndarray:
    return words.view(np.uint16).reshape(-1, 2).astype(np.float32) / POINT_UNIT


def _keys(descriptors: np.ndarray) -> np.ndarray:
    return (descriptors & np.uint64((1 << KEY_BITS) - 1)).astype(np.int32)
