import json

import numpy as np
import pytest

from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration, InvalidCalibration
from matching.vision.faces.gallery import Gallery, GalleryEntry

CALIBRATION = Calibration(
    "test",
    np.full(128, 0.02, np.float32),
    {"strict": 0.5, "normal": 0.45, "wide": 0.4},
    {"strict": 0.5, "normal": 5.0, "wide": 50.0},
    fitted_on=frozenset({"0a1b2c3d"}),
)


def photos(look, count, seed=0):
    """Vectors that score about 0.7 with each other."""
    person = np.random.default_rng([look]).standard_normal(128)
    rows = person + 0.65 * np.random.default_rng([look, seed + 1]).standard_normal((count, 128))
    return list((rows / np.linalg.norm(rows, axis=1, keepdims=True) + CALIBRATION.mean).astype(np.float32))


def test_photos_of_one_period_are_averaged():
    [reference] = references.combine(photos(1, 3), CALIBRATION)
    assert np.allclose(reference, np.mean(photos(1, 3), axis=0))
    assert references.combine([], CALIBRATION) == []


def test_an_old_look_is_not_averaged_away():
    own = [*photos(2, 1), *photos(1, 8)]
    [old_post] = photos(2, 1, seed=1)
    assert CALIBRATION.score(np.mean(own, axis=0), old_post) < 0.45
    combined = references.combine(own, CALIBRATION)
    assert len(combined) == 2
    assert Gallery(CALIBRATION, [GalleryEntry("A", combined, 0.45)]).match([old_post])


def test_a_client_has_only_a_few_references():
    unlike = [photos(look, 1)[0] for look in range(10)]
    assert len(references.combine(unlike, CALIBRATION)) == references.MAX_REFERENCES


@pytest.mark.parametrize(
    ("looks", "expected"),
    [
        ([1], []),
        ([1, 1, 1], []),
        ([1, 2, 1], [1]),
        ([1, 2], [0, 1]),
        ([2, 2, 1, 1, 1], [0, 1]),
        ([1, 1, 2, 2], [0, 1, 2, 3]),
    ],
)
def test_photos_unlike_the_rest_are_pointed_out(looks, expected):
    vectors = [photos(look, 1, seed)[0] for seed, look in enumerate(looks)]
    assert references.outliers(vectors, CALIBRATION) == expected


def test_each_face_matches_each_owner_once_at_that_owners_threshold():
    entries = [
        GalleryEntry("A", photos(1, 2), 0.45),
        GalleryEntry("empty", [], 0.0),
        GalleryEntry("B", photos(2, 1), 0.45),
        GalleryEntry("strict", photos(2, 1), 0.95),
    ]
    faces = [*photos(3, 1), *photos(2, 1, seed=1), photos(1, 2)[1]]
    hits = Gallery(CALIBRATION, entries).match(faces)
    assert [(hit.face, hit.owner) for hit in hits] == [(2, "A"), (1, "B")]
    assert hits[0].score == pytest.approx(1)


def test_no_faces_or_no_clients_give_no_hits():
    assert Gallery(CALIBRATION, []).match(photos(1, 2)) == []
    assert Gallery(CALIBRATION, [GalleryEntry("A", photos(1, 1), 0.45)]).match([]) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_calibration_survives_being_saved(encoding):
    loaded = Calibration.from_json(CALIBRATION.to_json().encode(encoding))
    assert loaded.to_json() == CALIBRATION.to_json()
    assert loaded.fitted_on == {"0a1b2c3d"}


@pytest.mark.parametrize(
    "change",
    [
        {"version": 3},
        {"mean": []},
        {"mean": [float("nan")]},
        {"mean": [[0.1]]},
        {"mean": "none"},
        {"thresholds": {"normal": 0.4}},
        {"thresholds": {"strict": 0.3, "normal": 0.4, "wide": 0.5}},
        {"thresholds": {"strict": 0.3, "normal": 0, "wide": -1}},
        {"false_per_million": {"strict": -1, "normal": 1, "wide": 1}},
        {"people": float("inf")},
    ],
)
def test_a_calibration_that_makes_no_sense_is_refused(change):
    with pytest.raises(InvalidCalibration):
        Calibration.from_json(json.dumps(json.loads(CALIBRATION.to_json()) | change))


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff\xd8\xff", b"[" * 100_000])
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(InvalidCalibration):
        Calibration.from_json(content)
