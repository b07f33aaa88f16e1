import os
import subprocess
import sys

import numpy as np
import pytest

from matching.lookback import dayfiles, exact_search
from matching.lookback.dayfiles import DayFiles
from matching.lookback.index import IndexUnusable
from tests.matching.lookback.faces import MODEL, MONDAY, TUESDAY, calibration, named, strangers
from tests.material import ROOT

WRITER = """
import sys
from pathlib import Path
from matching.lookback.dayfiles import DayFiles
from tests.matching.lookback.faces import *

index, seed = DayFiles(Path(sys.argv[1])), int(sys.argv[2])
while True:
    index.add(MODEL, named(strangers(8, seed), seed), MONDAY)
    print(flush=True)
"""


@pytest.fixture
def index(tmp_path):
    return DayFiles(tmp_path / "lookback")


@pytest.fixture
def day(index):
    return index.root / MODEL / MONDAY.isoformat()


def found(index, face):
    return [hit.url for hit in index.search(calibration(), [face], 0.95)]


def test_processes_killed_while_writing_together_lose_nothing_that_they_finished(index):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, index.root, seed], cwd=ROOT, stdout=subprocess.PIPE)
        for seed in ("1", "2")
    ]
    try:
        assert all(writer.stdout.readline() for writer in writers for _ in range(50))
    finally:
        for writer in writers:
            writer.kill()
    finished = 100 + sum(len(writer.communicate()[0]) for writer in writers)
    index.add(MODEL, named(strangers(8, seed=3), 3), MONDAY)
    assert index.days()[0].faces >= 8 * (finished + 1)
    for seed in (1, 2, 3):
        assert [found(index, face) for face in strangers(8, seed)] == [[f"{seed}/{n}"] for n in range(8)]


@pytest.mark.parametrize(("name", "lost"), [("vectors", 5), ("vectors", 128), ("scales", 3), ("places", 8)])
def test_a_half_written_face_is_ignored_and_does_not_shift_later_ones(index, day, name, lost):
    first, torn, later = strangers(3)
    index.add(MODEL, [("first", first), ("torn", torn)], MONDAY)
    os.truncate(day / name, (day / name).stat().st_size - lost)
    assert (found(index, first), found(index, torn)) == (["first"], [])
    index.add(MODEL, [("later", later)], MONDAY)
    assert [found(index, face) for face in (first, torn, later)] == [["first"], [], ["later"]]


def test_every_face_is_reached_across_stretches_and_blocks(index, monkeypatch):
    monkeypatch.setattr(dayfiles, "STRETCH", 37)
    monkeypatch.setattr(exact_search, "BLOCK_ROWS", 16)
    faces = strangers(100)
    index.add(MODEL, named(faces, "face"), MONDAY)
    assert {hit.url for hit in index.search(calibration(), faces, 0.95)} == {f"face/{n}" for n in range(100)}


def test_a_face_is_found_when_every_number_was_rounded_against_it(index):
    signs = np.resize([1.0, -1.0], 128)
    face = np.concatenate([[127.0], 3.499 * signs[1:]])
    face /= np.linalg.norm(face)
    reference, centring = signs / np.linalg.norm(signs), calibration(0)
    index.add(MODEL, [("face", face)], MONDAY)
    (hit,) = index.search(centring, [reference], centring.score(face, reference))
    assert hit.score < centring.score(face, reference) - 0.03


def test_a_face_takes_140_bytes_besides_its_url_and_only_its_owner_can_read_it(index):
    faces = named(strangers(1000), "face")
    index.add(MODEL, faces, MONDAY)
    assert index.days()[0].size - sum(len(url) for url, _ in faces) == 140 * 1000
    assert not any(path.stat().st_mode & 0o077 for path in [index.root, *index.root.rglob("*")])


def test_a_new_instance_searches_without_writing(index):
    face = strangers(1)[0]
    index.add(MODEL, [("face", face)], MONDAY)
    before = {path: path.stat().st_mtime_ns for path in index.root.rglob("*")}
    assert found(DayFiles(index.root), face) == ["face"]
    assert {path: path.stat().st_mtime_ns for path in index.root.rglob("*")} == before


def test_deleting_leaves_no_folder(index):
    index.add(MODEL, named(strangers(2), "face"), MONDAY)
    index.delete_all()
    assert not index.root.exists()


@pytest.mark.parametrize(("header", "cause"), [('{"version": 2}', "newer release"), ("{", "damaged")])
def test_a_day_that_cannot_be_read_says_why_and_still_expires(index, day, header, cause):
    index.add(MODEL, named(strangers(1), "face"), MONDAY)
    (day / "format.json").write_text(header)
    with pytest.raises(IndexUnusable, match=cause):
        found(index, strangers(1)[0])
    index.expire(TUESDAY)
    assert not day.exists()
