from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from matching.evaluation.copies.alterations import add_banner, cover_middle, crop, recompress
from matching.vision.copies import KeypointIndex, Keypoints, describe
from tests.matching.vision.copies.pictures import collage, owners, photos, turns


@pytest.fixture(scope="module")
def index():
    stored = (describe(collage(seed)).to_bytes() for seed in range(8))
    return KeypointIndex(enumerate(map(Keypoints.from_bytes, stored)))


@pytest.fixture(scope="module")
def originals(sitters):
    if sitters == "drawn":
        return [collage(seed) for seed in range(100, 112)]
    return photos("scenes", 16) + photos("faces/wild", 8) + photos("faces/studio", 16, "neutral.jpg")


def test_cropped_and_covered_photos_lead_to_their_own_original_and_no_other(originals):
    watched = KeypointIndex(enumerate(map(describe, originals)))
    random = np.random.default_rng(0)
    for change in (lambda bgr: crop(bgr, 0.4, random), lambda bgr: cover_middle(bgr, random)):
        found = [owners(watched.search(describe(recompress(change(bgr), 80)))) for bgr in originals]
        assert all(matched in ([], [number]) for number, matched in enumerate(found))
        assert sum(map(len, found)) >= 0.9 * len(originals)


def test_photos_that_share_only_a_banner_do_not_match(originals):
    described = [describe(add_banner(bgr, 0.25)) for bgr in originals]
    watched = KeypointIndex(enumerate(described))
    assert [owners(watched.search(each)) for each in described] == [[n] for n in range(len(described))]


def test_a_crop_is_found_although_both_pictures_were_then_given_the_same_banner(originals):
    watched = KeypointIndex(enumerate(describe(add_banner(bgr, 0.15)) for bgr in originals[:10]))
    crops = (add_banner(crop(bgr, 0.2, np.random.default_rng(0)), 0.15) for bgr in originals[:10])
    assert sum(owners(watched.search(describe(bgr))) == [n] for n, bgr in enumerate(crops)) >= 8


def test_a_banner_on_its_own_is_no_copy_of_a_picture_that_carries_it():
    picture = add_banner(collage(1), 0.25)
    assert KeypointIndex([("owner", describe(picture))]).search(describe(picture[-67:])) == []


def test_a_crop_is_found_in_all_eight_turns_from_several_threads(index):
    crops = [describe(turned) for turned in turns(collage(3)[40:, :280])]
    with ThreadPoolExecutor(4) as threads:
        assert list(map(owners, threads.map(index.search, crops))) == [[3]] * 8


def test_a_copy_is_found_inside_a_larger_picture_or_stretched(index):
    page = collage(50, (600, 500))
    page[100:370, 200:560] = collage(2)
    assert owners(index.search(describe(page))) == [2]
    assert owners(index.search(describe(cv2.resize(collage(4)[20:], (400, 240))))) == [4]


def test_a_covered_original_finds_its_uncovered_copy():
    covered = cover_middle(collage(1), np.random.default_rng(0))
    assert owners(KeypointIndex([("owner", describe(covered))]).search(describe(collage(1)))) == ["owner"]


def test_every_owner_of_one_picture_is_returned_once():
    watched = KeypointIndex((owner, describe(collage(1))) for owner in [*range(8), 0])
    assert sorted(owners(watched.search(describe(collage(1)[30:])))) == list(range(8))


@pytest.mark.parametrize("size", [(360, 270), (1, 1), (4000, 3), (3, 4000), (2500, 1700)])
def test_an_unrelated_picture_of_any_shape_is_stored_and_matches_nothing(index, size):
    seen = Keypoints.from_bytes(describe(collage(99, size)).to_bytes())
    assert index.search(seen) == []
    assert KeypointIndex([]).search(seen) == []


def test_damaged_bytes_are_refused():
    described = describe(collage(1))
    data = described.to_bytes()
    first_point = 7 + 8 * len(described)
    outside = data[:first_point] + b"\xff\xff" + data[first_point + 2 :]
    for damaged in (b"", data[:-1], data + b"x", b"\x02" + data[1:], outside, b"\x01" + bytes(6)):
        with pytest.raises(ValueError, match="keypoints"):
            Keypoints.from_bytes(damaged)
