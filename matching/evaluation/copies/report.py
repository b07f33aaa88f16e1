"""Measures copy detection: alters pictures, and sees which copies and which strangers are matched."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from matching.evaluation.copies.alterations import ALTERATIONS, add_banner
from matching.vision import limits
from matching.vision.analyser import Analyser
from matching.vision.copies.fingerprints import Fingerprint, fingerprint
from matching.vision.copies.hashlist import HashList
from matching.vision.copies.keypoint_index import KeypointIndex
from matching.vision.copies.keypoints import Keypoints, describe
from matching.vision.results import Failure

# Anything smaller is an icon, and too small to crop or cover.
MIN_SIDE = 32

Described = tuple[Path, Fingerprint, Keypoints]
# Wraps a sequence that is about to be worked through, to show progress under the given title.
Track = Callable[[Sequence[Path], str], Iterable[Path]]


@dataclass(frozen=True)
class CopiesFound:
    """How many copies with one alteration led back to their original."""

    alteration: str
    by_pdq: int
    by_either: int


@dataclass(frozen=True)
class Pair:
    """Two different files that matched. Pictures of one folder may really be copies, or of one sitting."""

    first: str
    second: str
    method: str
    same_folder: bool


@dataclass(frozen=True)
class Evaluation:
    pictures: int
    unreadable: int
    altered: int
    found: list[CopiesFound] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    # Among the altered sample with one banner on each, and not matched without it.
    banner_pairs: list[Pair] = field(default_factory=list)


class _Watch:
    def __init__(self, pictures: list[Described]) -> None:
        self.pictures = pictures
        self.hashes = HashList((path, hashed) for path, hashed, _ in pictures)
        self.keypoints = KeypointIndex((path, described) for path, _, described in pictures)

    def search(self, hashed: Fingerprint, described: Keypoints) -> dict[Path, str]:
        by_keypoints = {match.owner: "keypoints" for match in self.keypoints.search(described)}
        return by_keypoints | {match.owner: "pdq" for match in self.hashes.search(hashed)}

    def pairs(self, track: Track, title: str) -> list[Pair]:
        descriptions = {path: (hashed, described) for path, hashed, described in self.pictures}
        methods = {
            (min(path, other), max(path, other)): method
            for path in track(list(descriptions), title)
            for other, method in self.search(*descriptions[path]).items()
            if other != path
        }
        return [Pair(str(a), str(b), method, a.parent == b.parent) for (a, b), method in methods.items()]


def read_picture(analyser: Analyser, path: Path) -> np.ndarray | None:
    """The file itself is opened only in an analysis process, which answers with a plain JPEG."""
    if path.stat().st_size > limits.MAX_IMAGE_BYTES:
        return None
    photo = analyser.clean_photo(path.read_bytes())
    if isinstance(photo, Failure) or min(photo.width, photo.height) < MIN_SIDE:
        return None
    return cv2.imdecode(np.frombuffer(photo.data, np.uint8), cv2.IMREAD_COLOR)


def spread(paths: Sequence[Path], count: int) -> list[Path]:
    """At most `count` of the paths, evenly spaced."""
    count = min(count, len(paths))
    return [paths[step * len(paths) // count] for step in range(count)]


def evaluate(
    paths: Sequence[Path], read: Callable[[Path], np.ndarray | None], altered: int, track: Track
) -> Evaluation:
    """Watch every picture that `read` can decode, and look for altered copies of `altered` of them."""
    pictures = ((path, read(path)) for path in track(paths, "Describing"))
    watch = _Watch([(path, fingerprint(bgr), describe(bgr)) for path, bgr in pictures if bgr is not None])
    sample = spread([path for path, _, _ in watch.pictures], altered)
    random = np.random.default_rng(0)
    counts: Counter[tuple[str, str | None]] = Counter()
    bannered: list[Described] = []
    for path in track(sample, "Altering"):
        if (bgr := read(path)) is None:
            continue
        for alteration in ALTERATIONS:
            copy = alteration.apply(bgr, random)
            counts[alteration.name, watch.search(fingerprint(copy), describe(copy)).get(path)] += 1
        copy = add_banner(bgr)
        bannered.append((path, fingerprint(copy), describe(copy)))
    found = [
        CopiesFound(
            each.name, counts[each.name, "pdq"], counts[each.name, "pdq"] + counts[each.name, "keypoints"]
        )
        for each in ALTERATIONS
    ]
    pairs = watch.pairs(track, "Comparing")
    known = {(pair.first, pair.second) for pair in pairs}
    banners = [
        pair for pair in _Watch(bannered).pairs(track, "Banners") if (pair.first, pair.second) not in known
    ]
    return Evaluation(
        len(watch.pictures), len(paths) - len(watch.pictures), len(bannered), found, pairs, banners
    )
