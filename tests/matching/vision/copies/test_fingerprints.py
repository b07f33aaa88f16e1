import csv

import cv2
import numpy as np
import pytest

from matching.evaluation.copies.alterations import ALTERATIONS, recompress
from matching.vision.copies import Fingerprint, HashList, fingerprint, hashlist
from matching.vision.copies.pdq import distance
from tests.matching.vision.copies.pictures import collage, owners, photos, turns
from tests.material import evaluation_data


def bordered(bgr, width, colour=(0, 0, 0)):
    return cv2.copyMakeBorder(bgr, *[width] * 4, cv2.BORDER_CONSTANT, value=colour)


def test_hashes_agree_with_the_reference_implementation():
    folder = evaluation_data("pdq")
    distances = []
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        hashed = fingerprint(cv2.imread(str(folder / row["file"])))
        if hashed.quality >= 80:
            distances.append(distance(hashed.pdq, bytes.fromhex(row["pdq"])))
    assert len(distances) >= 14
    assert max(distances) <= 10


def test_lightly_altered_photos_lead_to_their_own_original_and_no_other():
    originals = photos("scenes", 30) + photos("faces/wild", 15) + photos("faces/studio", 15)
    watched = HashList(enumerate(map(fingerprint, originals)))
    random = np.random.default_rng(0)
    for alteration in ALTERATIONS[:6]:
        found = [owners(watched.search(fingerprint(alteration.apply(bgr, random)))) for bgr in originals]
        assert all(matched in ([], [number]) for number, matched in enumerate(found))
        assert sum(map(len, found)) >= 0.95 * len(originals), alteration.name


@pytest.mark.parametrize("size", [(360, 270), (150, 201)])
def test_all_eight_turns_match_an_imported_hash_exactly(size):
    picture = collage(1, size)
    watched = HashList([("owner", Fingerprint.from_pdq(fingerprint(picture).pdq))])
    assert [watched.search(fingerprint(turned))[0].distance for turned in turns(picture)] == [0] * 8


def test_nested_borders_may_be_on_either_picture():
    plain = collage(1)
    framed = recompress(bordered(bordered(plain, 13, (255, 255, 255)), 30), 70)
    for watched, seen in ((plain, framed), (framed, plain)):
        assert owners(HashList([("owner", fingerprint(watched))]).search(fingerprint(seen))) == ["owner"]


def test_different_small_pictures_on_the_same_blank_page_do_not_match():
    pages = [fingerprint(bordered(collage(seed, (60, 60)) // 8, 200, (255, 255, 255))) for seed in (1, 2)]
    assert pages[0].views[0].mostly_border
    assert HashList([("owner", pages[0])]).search(pages[1]) == []


@pytest.mark.parametrize("shape", [(1, 1), (4, 900), (300, 300, 3)])
def test_a_blank_or_tiny_picture_matches_nothing_not_even_itself(shape):
    blank = fingerprint(np.full(shape, 90, np.uint8))
    assert not blank.usable
    assert HashList([("owner", blank)]).search(blank) == []


@pytest.mark.parametrize(
    "pixels", [np.zeros((9, 9, 4), np.uint8), np.zeros((9, 9)), np.zeros((0, 9), np.uint8)]
)
def test_other_kinds_of_array_are_refused(pixels):
    with pytest.raises(ValueError, match="8-bit"):
        fingerprint(pixels)


def test_quality_under_50_is_ignored_on_both_sides():
    poor, fair = (Fingerprint.from_pdq(bytes(range(32)), quality) for quality in (49, 50))
    assert owners(HashList([("poor", poor), ("fair", fair)]).search(fair)) == ["fair"]
    assert HashList([("fair", fair)]).search(poor) == []


@pytest.mark.parametrize("others", [0, 4 * hashlist.SCAN_UP_TO])
def test_31_bits_match_and_32_do_not_however_they_are_spread(others):
    random = np.random.default_rng(0)
    seen = random.bytes(32)

    def differing(bits):
        return Fingerprint.from_pdq((int.from_bytes(seen) ^ sum(1 << int(bit) for bit in bits)).to_bytes(32))

    entries = [("other", Fingerprint.from_pdq(random.bytes(32))) for _ in range(others)]
    entries += [(n, differing(np.delete(np.arange(0, 256, 8), n))) for n in range(32)]
    entries += [("far", differing(range(32))), ("near", differing(range(31))), ("near", differing([5]))]
    matches = HashList(entries).search(Fingerprint.from_pdq(seen))
    assert [(match.owner, match.distance) for match in matches] == [
        ("near", 1),
        *((n, 31) for n in range(32)),
    ]


def test_fingerprints_survive_storage():
    for original in (fingerprint(bordered(collage(1, (99, 99)), 9)), Fingerprint.from_pdq(bytes(32), 7)):
        assert Fingerprint.from_bytes(original.to_bytes()) == original


def test_damaged_bytes_are_refused():
    data = fingerprint(collage(1)).to_bytes()
    cut = [data[:length] for length in range(len(data))]
    for damaged in [*cut, data + b"x", b"\x02" + data[1:], data[:3] + b"\xff" + data[4:], b"\x01\x00\x08"]:
        with pytest.raises(ValueError, match="fingerprint"):
            Fingerprint.from_bytes(damaged)
