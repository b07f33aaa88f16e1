"""Lists that are changed, and searched in bulk, answer as freshly built ones do."""

import cv2
import numpy as np
import pytest

from matching.vision.copies import HashList, KeypointIndex, VideoList, describe, fingerprint, keypoint_index
from matching.vision.copies.fingerprints import Fingerprint, hashes_in
from matching.vision.copies.hashlist import SCAN_UP_TO
from protection.devtools.demo.drawn_people import scene


@pytest.fixture(scope="module")
def pictures():
    return [cv2.imdecode(np.frombuffer(scene(number), np.uint8), cv2.IMREAD_COLOR) for number in range(8)]


def owners(matches):
    return [match.owner for match in matches]


def test_a_changed_list_leaves_the_one_before_it_whole(pictures):
    hashes = [fingerprint(each) for each in pictures]
    before = HashList(()).changed((n, f"owner {n}", hashes[n]) for n in range(4))
    after = before.changed([(4, "owner 4", hashes[4])], {0, 99})
    assert [owners(before.search(hashes[n])) for n in (0, 1, 4)] == [["owner 0"], ["owner 1"], []]
    assert [owners(after.search(hashes[n])) for n in (0, 1, 4)] == [[], ["owner 1"], ["owner 4"]]


def test_videos_come_and_go(pictures):
    films = [
        [(at, fingerprint(each)) for at, each in enumerate(part)] for part in (pictures[:4], pictures[4:])
    ]
    before = VideoList(()).changed([("a", 0, films[0])])
    after = before.changed([("b", 1, films[1])], {"a"})
    assert [owners(each.search(film)) for each in (before, after) for film in films] == [[0], [], [], [1]]


def test_keypoints_are_merged_in_and_taken_out_and_loaded_only_to_be_verified(pictures, monkeypatch):
    monkeypatch.setattr(keypoint_index, "MERGED_AT_ONCE", 2)
    described, loaded = [describe(each) for each in pictures], []
    index = KeypointIndex((), lambda key: loaded.append(key) or described[key])
    index = index.changed((n, n, described[n]) for n in range(5))
    index = index.changed([(5, 5, described[5])], {0, 4}).changed([(6, 6, described[6])], {5})
    assert not loaded and len(index) == 4
    crops = [describe(each[30:-30, 40:-40]) for each in pictures]
    assert [owners(index.search(crop)) for crop in crops] == [[], [1], [2], [3], [], [], [6], []]


@pytest.mark.parametrize("listed", [1, SCAN_UP_TO + 1])
def test_the_bulk_search_finds_exactly_the_hashes_within_reach(listed):
    chance = np.random.default_rng(1)
    own = chance.integers(0, 256, (listed, 32), np.uint8)
    distances = chance.integers(0, 64, 2000)
    flips = np.packbits([chance.permutation(256) < distance for distance in distances], axis=1)
    seen = (own[chance.integers(0, listed, len(flips))] ^ flips).view(np.uint64)
    hashes = HashList((0, Fingerprint.from_pdq(each.tobytes())) for each in own)
    assert (hashes.near(seen) == (distances <= 31)).all()


def test_stored_fingerprints_are_read_in_bulk_past_empty_and_damaged_ones(pictures):
    plain, framed = fingerprint(pictures[0]), fingerprint(np.pad(pictures[1], [(60, 60), (0, 0), (0, 0)]))
    hashes, places = hashes_in([b"", plain.to_bytes(), b"damaged", framed.to_bytes()])
    assert hashes.tobytes() == b"".join(view.hashes for view in (*plain.views, *framed.views))
    assert (
        places.tolist() == [1] * 8 * len(plain.views) + [3] * 8 * len(framed.views) and len(framed.views) > 1
    )
