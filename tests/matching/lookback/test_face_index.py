"""What every look-back index must do. The pgvector half runs when DATABASE_URL names a PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest
from django.db import connection

from matching.lookback.dayfiles import DayFiles
from matching.lookback.postgres import DayPartitions
from tests.matching.lookback.faces import MODEL, MONDAY, TUESDAY, calibration, named, strangers, with_scores
from tests.material import NO_POSTGRES

PGVECTOR = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason=NO_POSTGRES),
    pytest.mark.django_db(transaction=True),
    # This mark selects what CI runs on PostgreSQL.
    pytest.mark.races,
]


@pytest.fixture(params=["day files", pytest.param("pgvector", marks=PGVECTOR)])
def index(request, tmp_path):
    index = DayFiles(tmp_path / "lookback") if request.param == "day files" else DayPartitions()
    yield index
    index.delete_all()


def urls(hits):
    return [hit.url for hit in hits]


def test_an_index_that_was_never_written_is_empty(index):
    assert index.search(calibration(), strangers(1), 0.4) == []
    assert index.days() == []
    index.add(MODEL, [], MONDAY)
    index.expire(TUESDAY)
    index.delete_all()
    assert index.days() == []


def test_hits_come_best_first_with_their_day_and_centred_score(index):
    reference = strangers(1, seed=1)[0]
    index.add(MODEL, named(strangers(500), "stranger"), MONDAY)
    index.add(MODEL, named(with_scores(reference, [0.6, 0.3]), "monday"), MONDAY)
    index.add(MODEL, named(with_scores(reference, [0.9]), "tuesday"), TUESDAY)
    hits = index.search(calibration(), [reference], 0.5)
    assert [(hit.url, hit.day) for hit in hits] == [("tuesday/0", TUESDAY), ("monday/0", MONDAY)]
    assert [hit.score for hit in hits] == pytest.approx([0.9, 0.6], abs=0.005)


@pytest.mark.parametrize("mean_length", [0, 0.3, 0.8])
def test_all_of_2000_faces_just_above_the_threshold_are_returned(index, mean_length):
    centring, reference = calibration(mean_length), strangers(1, seed=1)[0]
    index.add(MODEL, named(with_scores(reference, [0.40001] * 2000, centring), "above"), MONDAY)
    index.add(MODEL, named(with_scores(reference, [0.34] * 500, centring), "below"), MONDAY)
    assert set(urls(index.search(centring, [reference], 0.4))) == {f"above/{n}" for n in range(2000)}


def test_a_new_mean_applies_at_once_to_what_is_already_stored(index):
    faces, references = strangers(2000), strangers(9, seed=1)
    index.add(MODEL, named(faces, "face"), MONDAY)
    answers = []
    for centring in (calibration(0.3), calibration(0.6, seed=5)):
        scores = (centring.centre(faces) @ centring.centre(references).T).max(axis=1)
        found = {int(url.split("/")[1]) for url in urls(index.search(centring, references, 0.3))}
        assert set(np.flatnonzero(scores >= 0.3)) <= found <= set(np.flatnonzero(scores >= 0.27))
        answers.append(found)
    assert answers[0] and answers[0] != answers[1]


def test_vectors_of_extreme_shapes_find_themselves(index):
    faces = np.array([np.eye(128)[0], -np.eye(128)[5], np.full(128, 128**-0.5), np.full(128, -(128**-0.5))])
    index.add(MODEL, named(faces, "face"), MONDAY)
    for number, face in enumerate(faces):
        assert urls(index.search(calibration(), [face], 0.999)) == [f"face/{number}"]


def test_a_url_with_several_faces_or_days_is_returned_once_with_its_best(index):
    reference = strangers(1)[0]
    weak, strong = with_scores(reference, [0.5, 0.8])
    index.add(MODEL, [("group", weak), ("group", strong)], MONDAY)
    index.add(MODEL, [("group", weak)], TUESDAY)
    (hit,) = index.search(calibration(), [reference], 0.4)
    assert (hit.day, round(hit.score, 1)) == (MONDAY, 0.8)


def test_urls_come_back_exactly(index):
    awkward = ["https://site.example/写真 1.jpg?a=%s&b='\\", "line\nbreak\t", "x" * 60_000]
    face = strangers(1)[0]
    index.add(MODEL, [(url, face) for url in awkward], MONDAY)
    assert sorted(urls(index.search(calibration(), [face], 0.9))) == sorted(awkward)


def test_each_model_has_an_index_of_its_own(index):
    face, longer = strangers(1)[0], strangers(1, dimension=512)[0]
    index.add(MODEL, [("first", face)], MONDAY)
    index.add("other-1", [("second", face)], MONDAY)
    index.add("wide-1", [("third", longer)], MONDAY)
    assert urls(index.search(calibration(), [face], 0.9)) == ["first"]
    assert urls(index.search(calibration(model_id="wide-1", dimension=512), [longer], 0.9)) == ["third"]


def test_whole_days_of_every_model_expire(index):
    face = strangers(1)[0]
    index.add(MODEL, [("old", face)], MONDAY)
    index.add("replaced-1", [("old", face)], MONDAY)
    index.add(MODEL, [("new", face), ("newer", face)], TUESDAY)
    assert urls(index.search(calibration(), [face], 0.9, since=TUESDAY)) == ["new", "newer"]
    index.expire(before=TUESDAY)
    assert [(day.model_id, day.day, day.faces) for day in index.days()] == [(MODEL, TUESDAY, 2)]
    assert urls(index.search(calibration(), [face], 0.9)) == ["new", "newer"]


def test_the_index_can_be_deleted_and_begun_again(index):
    face = strangers(1)[0]
    index.add(MODEL, [("before", face)], MONDAY)
    index.delete_all()
    assert index.days() == []
    index.add(MODEL, [("after", face)], MONDAY)
    assert urls(index.search(calibration(), [face], 0.9)) == ["after"]


@pytest.mark.parametrize(
    ("url", "vector", "cause"),
    [
        ("bad", np.full(128, np.nan), "unit length"),
        ("bad", np.zeros(128), "unit length"),
        ("", np.eye(128)[0], "URL"),
        ("a\0b", np.eye(128)[0], "URL"),
        ("x" * 70_000, np.eye(128)[0], "URL"),
    ],
    ids=["not a number", "zero", "no URL", "NUL", "long URL"],
)
def test_one_bad_face_refuses_its_whole_batch(index, url, vector, cause):
    with pytest.raises(ValueError, match=cause):
        index.add(MODEL, [("good", strangers(1)[0]), (url, vector)], MONDAY)
    assert index.days() == []


def test_vectors_of_another_length_and_odd_model_ids_are_refused(index):
    index.add(MODEL, named(strangers(1), "face"), MONDAY)
    with pytest.raises(ValueError, match="128 numbers"):
        index.add(MODEL, named(strangers(1, dimension=64), "face"), MONDAY)
    with pytest.raises(ValueError, match="128 numbers"):
        index.search(calibration(dimension=64), strangers(1, dimension=64), 0.4)
    with pytest.raises(ValueError, match="not a model id"):
        index.add("../x'", named(strangers(1), "face"), MONDAY)


def test_threads_that_begin_the_same_days_lose_and_mix_nothing(index):
    faces = strangers(4 * 10).reshape(4, 10, -1)

    def write(number):
        for step, face in enumerate(faces[number]):
            index.add(MODEL, [(f"{number}/{step}", face)], date(2030, 1, 1 + step // 4))
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    assert [day.faces for day in index.days()] == [16, 16, 8]
    for number, step in np.ndindex(4, 10):
        assert urls(index.search(calibration(), [faces[number, step]], 0.95)) == [f"{number}/{step}"]
