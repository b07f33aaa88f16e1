"""What copy detection costs for each crawled picture, with 1,000 pictures watched."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import Any

import cv2
import numpy as np

from matching import engine
from matching.evaluation.copies.alterations import crop, resize
from matching.evaluation.copies.report import read_picture
from matching.vision.copies import Fingerprint, HashList, KeypointIndex, Keypoints, describe, fingerprint
from matching.vision.copies.alignment import agreement
from matching.vision.copies.pdq import HASH_BYTES, MAX_DISTANCE
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.timing import best_seconds
from protection.devtools.demo import drawn_people

WATCHED = 1000
HASHES = 100_000
SEEN = 40
SIDE = 1000


def run(options: Options) -> list[Comparison]:
    """Each figure is processor time. With OMP_NUM_THREADS=1 it is as in an analysis process."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        pictures = _pictures(options)
        seen = [resize(bgr, SIDE / max(bgr.shape)) for bgr in islice(pictures, SEEN)]
        if len(seen) < SEEN:
            raise CannotRun(f"It needs more than {SEEN} pictures.")
        return [*_per_picture(seen), _hash_search(seen), *_keypoint_search(seen, pictures, options)]
    finally:
        cv2.setNumThreads(threads)


def _per_picture(seen: list[np.ndarray]) -> list[Comparison]:
    files = [cv2.imencode(".jpg", bgr)[1] for bgr in seen]
    orb = cv2.ORB.create()
    hashing, decoding, describing, stock = _race(
        (fingerprint, seen),
        (lambda data: cv2.imdecode(data, cv2.IMREAD_COLOR), files),
        (describe, seen),
        (lambda bgr: orb.detectAndCompute(bgr, None), seen),
    )
    note = f"{SIDE:,} px pictures"
    return [
        Comparison("PDQ hashes, eight turns", "ms", hashing, decoding, "decoding the JPEG", note),
        Comparison("Keypoints", "ms", describing, stock, "stock ORB", note),
    ]


def _hash_search(seen: list[np.ndarray]) -> Comparison:
    hashes = np.random.default_rng(0).integers(0, 256, (HASHES, HASH_BYTES), np.uint8)
    watched = HashList(enumerate(Fingerprint.from_pdq(row.tobytes()) for row in hashes))

    def compare_with_all(hashed: Fingerprint) -> None:
        for turn in np.frombuffer(hashed.views[0].hashes, np.uint64).reshape(-1, 4):
            np.flatnonzero(np.bitwise_count(hashes.view(np.uint64) ^ turn).sum(axis=1) <= MAX_DISTANCE)

    queries = [fingerprint(bgr) for bgr in seen]
    indexed, scanned = _race((watched.search, queries), (compare_with_all, queries[:5]))
    return Comparison(
        "Hash search", "ms", indexed, scanned, "comparing with each", f"{HASHES:,} random hashes"
    )


def _keypoint_search(
    seen: list[np.ndarray], others: Iterator[np.ndarray], options: Options
) -> list[Comparison]:
    options.progress("Describing the watched pictures")
    random = np.random.default_rng(0)
    watched: list[Keypoints] = []
    copies: list[Keypoints] = []
    for bgr in islice(others, WATCHED):
        watched.append(describe(bgr))
        if len(copies) < SEEN:
            copies.append(describe(crop(bgr, 0.3, random)))
    if not watched:
        raise CannotRun(f"It needs more than {SEEN} pictures.")
    start = time.process_time()
    index = KeypointIndex(enumerate(watched))
    built = time.process_time() - start
    strangers = [describe(bgr) for bgr in seen]
    missing, finding, one_pair = _race(
        (index.search, strangers),
        (index.search, copies),
        (lambda each: agreement(each, strangers[0]), watched[:100]),
    )
    baseline = one_pair * len(watched), "verifying each, in one turn only"
    found = sum(any(match.owner == n for match in index.search(copy)) for n, copy in enumerate(copies))
    size = sum(len(each.to_bytes()) for each in watched)
    note = f"{len(watched):,} watched, {size / 1e6:.0f} MB, indexed in {built:.2f} s"
    return [
        Comparison("Keypoint search, no copy", "ms", missing, *baseline, note),
        Comparison(
            "Keypoint search, cropped copy", "ms", finding, *baseline, f"{found} of {len(copies)} found"
        ),
    ]


def _pictures(options: Options) -> Iterator[np.ndarray]:
    if options.photos is None:
        drawn = (drawn_people.portrait(number, size=(320, 320)) for number in count())
        decoded = (cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) for data in drawn)
    else:
        paths = sorted(path for path in options.photos.rglob("[!.]*") if path.is_file())
        order = np.random.default_rng(0).permutation(len(paths))
        decoded = (read_picture(engine.analyser(), paths[position]) for position in order)
    return (bgr for bgr in decoded if bgr is not None)


def _race(*contenders: tuple[Callable[[Any], object], Sequence[Any]]) -> list[float]:
    """Each one's best milliseconds an item."""
    seconds = best_seconds(
        *(partial(_each, work, items) for work, items in contenders), clock=time.process_time
    )
    return [1000 * total / len(items) for total, (_, items) in zip(seconds, contenders, strict=True)]


def _each(work: Callable[[Any], object], items: Sequence[Any]) -> None:
    for item in items:
        work(item)
