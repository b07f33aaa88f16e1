"""Recognising a watched video, or an excerpt of it, by the hashes of its frames."""

import math
import struct
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Self

import numpy as np

from matching.vision.copies.fingerprints import Fingerprint
from matching.vision.copies.hashlist import HashList, HashMatch, Owner
from matching.vision.copies.pdq import distance

FORMAT_VERSION = 1
# Successive frames this close are one still shot, which is listed once.
STILL_DISTANCE = 6
# Two videos are sampled at different instants, so quick motion leaves gaps this long inside a
# matching passage, and a little less between it and either end.
MAX_GAP_SECONDS = 2.5
MAX_END_GAP_SECONDS = 1.25
# How long a frame is taken to last when the next one is far off.
MAX_FRAME_SECONDS = 1.0
# One video is an excerpt of the other when this much of it matches.
EXCERPT_SHARE = 0.8
# The same video has next to no frame of its own; here no gap is forgiven.
SAME_SHARE = 0.95
# The longest opening or closing sequence that unrelated videos are assumed to share.
MAX_INTRO_SECONDS = 30.0
# A passage must show this many clearly different frames; a title card or an empty room has one.
MIN_PASSAGE_FRAMES = 3
DIFFERENT_DISTANCE = 16

_RECORD = struct.Struct("<dH")

Frames = Iterable[tuple[float, Fingerprint]]


class Frame(NamedTuple):
    seconds: float
    fingerprint: Fingerprint


@dataclass(frozen=True, slots=True)
class VideoMatch(Generic[Owner]):
    owner: Owner
    score: float  # the share of bits that agree in the best frame
    seconds: float  # where that frame is in the seen video
    seen_share: float
    watched_share: float
    # True for a repost with nothing added. Any other match needs a person to look at it.
    same_video: bool


@dataclass(frozen=True)
class _Watched:
    frames: list[Frame]  # the usable ones, in order
    clock: np.ndarray
    shots: np.ndarray  # for each frame, the position of the frame that stands for it


@dataclass
class _Sightings:
    seen: list[int] = field(default_factory=list)
    shots: set[int] = field(default_factory=set)
    best: tuple[float, float] = (0.0, 0.0)  # score and seconds


class VideoList(Generic[Owner]):
    """Watched videos, each with an owner. It never changes once built, so threads may share it.

    In quick motion, frames a quarter of a second apart do not match. Two frames a second usually do,
    and more frames of the watched video make a short, fast excerpt likelier to be found.
    """

    def __init__(self, entries: Iterable[tuple[Owner, Frames]]) -> None:
        self._videos: dict[Hashable, tuple[Owner, _Watched]] = {}
        self._hashes: HashList[tuple[Hashable, int]] = HashList(())
        self._change(((number, *entry) for number, entry in enumerate(entries)), ())

    def changed(
        self, added: Iterable[tuple[Hashable, Owner, Frames]], removed: Collection[Hashable] = ()
    ) -> Self:
        """With more videos, each under a key of its own, and without those of some keys."""
        other = copy(self)
        other._change(added, removed)
        return other

    def _change(self, added: Iterable[tuple[Hashable, Owner, Frames]], removed: Collection[Hashable]) -> None:
        new = {key: (owner, _watch(frames)) for key, owner, frames in added}
        gone = self._videos.keys() & removed
        if new or gone:
            self._videos = {key: entry for key, entry in self._videos.items() if key not in gone} | new
            shots = (
                (key, (key, shot), video.frames[shot].fingerprint)
                for key, (_, video) in new.items()
                for shot in set(video.shots.tolist())
            )
            self._hashes = self._hashes.changed(shots, gone)

    def near(self, hashes: np.ndarray) -> np.ndarray:
        """See `HashList.near`."""
        return self._hashes.near(hashes)

    def __len__(self) -> int:
        return len(self._videos)

    def search(self, frames: Iterable[tuple[float, Fingerprint]]) -> list[VideoMatch[Owner]]:
        """Every owner of a video that these frames, in order of time, repeat; the fullest match first."""
        sightings: dict[Hashable, _Sightings] = defaultdict(_Sightings)
        usable: list[float] = []
        for seconds, seen in frames:
            if not seen.usable:
                continue
            for hit in self._hashes.search(seen):
                found = sightings[hit.owner[0]]
                found.shots.add(hit.owner[1])
                if found.seen[-1:] != [len(usable)]:
                    found.seen.append(len(usable))
                if hit.score > found.best[0]:
                    found.best = (hit.score, seconds)
            usable.append(seconds)
        clock = _clock(usable)
        judged = (self._judge(key, found, clock) for key, found in sightings.items())
        matches: dict[Owner, VideoMatch[Owner]] = {}
        for match in sorted(filter(None, judged), key=lambda match: -match.seen_share - match.watched_share):
            matches.setdefault(match.owner, match)
        return list(matches.values())

    def search_still(self, seen: Fingerprint) -> list[HashMatch[Owner]]:
        """Every owner of a video that this picture is a frame of. It may be a shared title card."""
        matches: dict[Owner, HashMatch[Owner]] = {}
        for hit in self._hashes.search(seen):
            owner = self._videos[hit.owner[0]][0]
            matches.setdefault(owner, HashMatch(owner, hit.distance))
        return list(matches.values())

    def _judge(self, key: Hashable, found: _Sightings, clock: np.ndarray) -> VideoMatch[Owner] | None:
        owner, video = self._videos[key]
        passages = _passages(np.flatnonzero(np.isin(video.shots, list(found.shots))), video.clock)
        seen_share = _share(_passages(np.array(found.seen), clock), clock)
        watched_share = _share(passages, video.clock)
        excerpt = max(seen_share, watched_share) >= EXCERPT_SHARE
        if not excerpt and not any(_is_telling(passage, video) for passage in passages):
            return None
        same = len(found.seen) >= SAME_SHARE * len(clock) and watched_share >= EXCERPT_SHARE
        return VideoMatch(owner, *found.best, seen_share, watched_share, same)


def _watch(frames: Iterable[tuple[float, Fingerprint]]) -> _Watched:
    usable = sorted((Frame(*frame) for frame in frames if frame[1].usable), key=lambda frame: frame.seconds)
    shots, shot = [], 0
    for position, frame in enumerate(usable):
        if _apart(frame, usable[shot]) > STILL_DISTANCE:
            shot = position
        shots.append(shot)
    return _Watched(usable, _clock([frame.seconds for frame in usable]), np.array(shots, np.intp))


def _apart(first: Frame, second: Frame) -> int:
    return distance(*(frame.fingerprint.watched_views[0].upright for frame in (first, second)))


def _clock(seconds: list[float]) -> np.ndarray:
    """The usable frames' times with the blank stretches between them cut out."""
    return np.cumsum(np.diff(seconds, prepend=seconds[:1]).clip(0, MAX_FRAME_SECONDS))


def _passages(positions: np.ndarray, clock: np.ndarray) -> list[np.ndarray]:
    return np.split(positions, np.flatnonzero(np.diff(clock[positions]) > MAX_GAP_SECONDS) + 1)


def _share(passages: list[np.ndarray], clock: np.ndarray) -> float:
    spans = [[int(passage[0]), int(passage[-1])] for passage in passages]
    if clock[spans[0][0]] <= MAX_END_GAP_SECONDS:
        spans[0][0] = 0
    if clock[-1] - clock[spans[-1][1]] <= MAX_END_GAP_SECONDS:
        spans[-1][1] = len(clock) - 1
    return sum(last - first + 1 for first, last in spans) / len(clock)


def _is_telling(passage: np.ndarray, video: _Watched) -> bool:
    """Whether a matched passage of a watched video is enough alone, as it must be in a compilation."""
    frames, (start, end) = video.frames, video.clock[passage[[0, -1]]]
    if min(start, video.clock[-1] - end) <= MAX_GAP_SECONDS and end - start <= MAX_INTRO_SECONDS:
        return False
    different: list[Frame] = []
    for position in passage.tolist():
        if all(_apart(frames[position], other) > DIFFERENT_DISTANCE for other in different):
            different.append(frames[position])
            if len(different) == MIN_PASSAGE_FRAMES:
                return True
    return False


def frames_to_bytes(frames: Sequence[tuple[float, Fingerprint]]) -> bytes:
    packed = ((seconds, each.to_bytes()) for seconds, each in frames)
    return bytes([FORMAT_VERSION]) + b"".join(_RECORD.pack(at, len(data)) + data for at, data in packed)


def fingerprints_in(data: bytes) -> Iterator[tuple[float, bytes]]:
    """Each frame's time and stored fingerprint."""
    if data[:1] != bytes([FORMAT_VERSION]):
        raise ValueError("These are not frame hashes in a known format.")
    offset = 1
    while offset < len(data):
        if offset + _RECORD.size > len(data):
            raise ValueError("The frame hashes are cut short.")
        seconds, size = _RECORD.unpack_from(data, offset)
        if not math.isfinite(seconds):
            raise ValueError("A frame's time is not a number.")
        offset += _RECORD.size + size
        yield seconds, data[offset - size : offset]


def frames_from_bytes(data: bytes) -> list[Frame]:
    """Raises ValueError unless `data` is what `frames_to_bytes` could have written."""
    return [Frame(seconds, Fingerprint.from_bytes(stored)) for seconds, stored in fingerprints_in(data)]
