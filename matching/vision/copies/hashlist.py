"""Exact search among watched PDQ hashes."""

from collections.abc import Collection, Hashable, Iterable
from copy import copy
from dataclasses import dataclass
from itertools import compress
from typing import Generic, Self, TypeVar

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
_LOOKED_UP_AT_ONCE = 256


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

    It never changes once built, so any number of threads may search it. `changed` gives another.
    """

    def __init__(self, entries: Iterable[tuple[Owner, Fingerprint]]) -> None:
        self._keys: list[Hashable] = []
        self._owners: list[Owner] = []
        self._hashes = np.empty((0, HASH_BYTES // 8), np.uint64)
        self._change(((None, *entry) for entry in entries), ())

    def changed(
        self, added: Iterable[tuple[Hashable, Owner, Fingerprint]], removed: Collection[Hashable] = ()
    ) -> Self:
        """With more entries, each under a key, and without those that were added under some keys."""
        other = copy(self)
        other._change(added, removed)
        return other

    def _change(
        self, added: Iterable[tuple[Hashable, Owner, Fingerprint]], removed: Collection[Hashable]
    ) -> None:
        kept = [key not in removed for key in self._keys]
        self._keys, self._owners = list(compress(self._keys, kept)), list(compress(self._owners, kept))
        hashes = bytearray(self._hashes[np.array(kept, bool)].tobytes())
        for key, owner, watched in added:
            for view in watched.watched_views:
                self._keys.append(key)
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
        distances = _distances(queries.take(asked, axis=0), self._hashes.take(rows, axis=0))
        near = distances <= MAX_DISTANCE
        nearest: dict[Owner, int] = {}
        for distance, row in sorted(set(zip(distances[near].tolist(), rows[near].tolist(), strict=True))):
            nearest.setdefault(self._owners[row], distance)
        return [HashMatch(owner, distance) for owner, distance in nearest.items()]

    def near(self, hashes: np.ndarray) -> np.ndarray:
        """For each of very many hashes, as rows of four words, whether any in the list is within reach."""
        found = np.zeros(len(hashes), bool)
        if len(self) > SCAN_UP_TO:
            for start in range(0, len(hashes), _LOOKED_UP_AT_ONCE):
                part = hashes[start : start + _LOOKED_UP_AT_ONCE]
                asked, rows = self._pairs(part)
                near = _distances(part.take(asked, axis=0), self._hashes.take(rows, axis=0)) <= MAX_DISTANCE
                found[start + asked[near]] = True
        elif len(self):
            # Half of a hash rules out all but one unrelated pair in very many.
            first, second = hashes[:, 0].copy(), hashes[:, 1].copy()
            for own in self._hashes:
                half = np.bitwise_count(first ^ own[0]) + np.bitwise_count(second ^ own[1])
                if len(likely := np.flatnonzero(half <= MAX_DISTANCE)):
                    found[likely] |= _distances(hashes[likely], own) <= MAX_DISTANCE
        return found

    def _pairs(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `queries` and in the list, which include every pair within reach."""
        if len(self) <= SCAN_UP_TO:
            return np.divmod(np.arange(len(queries) * len(self)), len(self))
        keys = ((queries.view(np.uint16) + _WORD_BASES)[..., None] ^ _NEIGHBOURS).ravel()
        starts = self._starts[keys]
        probes, positions = expand_ranges(starts, self._starts[keys + 1] - starts)
        return probes // (WORDS * len(_NEIGHBOURS)), self._rows[positions]


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    bits = np.bitwise_count(first ^ second)
    return bits[:, 0].astype(np.int16) + bits[:, 1] + bits[:, 2] + bits[:, 3]


def expand_ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For ranges laid end to end: which range each element belongs to, and the element."""
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (starts - (np.cumsum(sizes) - sizes))[which]
