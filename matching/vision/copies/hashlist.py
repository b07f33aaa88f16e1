"""Exact search among watched PDQ hashes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from matching.vision.copies.fingerprints import Fingerprint
from matching.vision.copies.pdq import HASH_BYTES, MAX_DISTANCE, MIN_QUALITY

Owner = TypeVar("Owner", bound=Hashable)

# A hash is cut into 16 words of 16 bits. Two hashes that differ in at most 31 bits differ in at
# most one bit of some word, so looking up each word and its 16 neighbours misses nothing.
WORDS = 16
_NEIGHBOURS = np.array([0, *(1 << bit for bit in range(16))], np.int32)
_WORD_BASES = np.arange(WORDS, dtype=np.int32) << 16
# Up to here, comparing with every hash is quicker than looking words up.
SCAN_UP_TO = 500


@dataclass(frozen=True, slots=True)
class HashMatch(Generic[Owner]):
    owner: Owner
    distance: int

    @property
    def score(self) -> float:
        """The share of bits that agree."""
        return 1 - self.distance / (8 * HASH_BYTES)


class HashList(Generic[Owner]):
    """Watched fingerprints, each with an owner: any hashable value that the caller wants back.

    It never changes once built, so any number of threads may search it.
    """

    def __init__(self, entries: Iterable[tuple[Owner, Fingerprint]]) -> None:
        self._owners: list[Owner] = []
        hashes = bytearray()
        for owner, watched in entries:
            for view in watched.watched_views:
                self._owners.append(owner)
                hashes += view.upright
        self._hashes = np.frombuffer(hashes, np.uint64).reshape(-1, HASH_BYTES // 8)
        if len(self) > SCAN_UP_TO:
            words = self._hashes.view(np.uint16)
            self._rows = np.argsort(words.T, axis=1, kind="stable").astype(np.int32).ravel()
            sizes = np.bincount((words + _WORD_BASES).ravel(), minlength=WORDS << 16)
            self._starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)

    def __len__(self) -> int:
        """The number of hashes; a bordered picture has several, and a featureless one none."""
        return len(self._owners)

    def search(self, seen: Fingerprint) -> list[HashMatch[Owner]]:
        """Every owner of a picture that `seen` is a copy of, once each, nearest first."""
        telling = b"".join(view.hashes for view in seen.views if view.quality >= MIN_QUALITY)
        if not telling or not self._owners:
            return []
        queries = np.frombuffer(telling, np.uint64).reshape(-1, HASH_BYTES // 8)
        asked, rows = self._pairs(queries)
        bits = np.bitwise_count(queries.take(asked, axis=0) ^ self._hashes.take(rows, axis=0))
        distances = bits[:, 0].astype(np.int16) + bits[:, 1] + bits[:, 2] + bits[:, 3]
        near = distances <= MAX_DISTANCE
        nearest: dict[Owner, int] = {}
        for distance, row in sorted(set(zip(distances[near].tolist(), rows[near].tolist(), strict=True))):
            nearest.setdefault(self._owners[row], distance)
        return [HashMatch(owner, distance) for owner, distance in nearest.items()]

    def _pairs(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `queries` and in the list, which include every pair within reach."""
        if len(self) <= SCAN_UP_TO:
            return np.divmod(np.arange(len(queries) * len(self)), len(self))
        keys = ((queries.view(np.uint16) + _WORD_BASES)[..., None] ^ _NEIGHBOURS).ravel()
        starts = self._starts[keys]
        probes, positions = expand_ranges(starts, self._starts[keys + 1] - starts)
        return probes // (WORDS * len(_NEIGHBOURS)), self._rows[positions]


def expand_ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For ranges laid end to end: which range each element belongs to, and the element."""
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (starts - (np.cumsum(sizes) - sizes))[which]
