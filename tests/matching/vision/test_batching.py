"""The GPU's path with real processes and models, on the CPU."""

import io
import os
import signal
import socket
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matching.evaluation import filming
from matching.vision.analyser import GPU_PICTURES, Analyser
from matching.vision.batching import canvases, shapes, wire
from matching.vision.batching.batcher import Batcher
from matching.vision.batching.remote import RemoteModels
from matching.vision.device import host, searchers
from matching.vision.errors import DeviceFault
from matching.vision.faces.detector import GPU_SIDES, Detector, cells
from matching.vision.images import render
from matching.vision.models import cards
from matching.vision.models.sessions import Placement
from matching.vision.results import Code
from protection.devtools.benchmarks.harness.web_photos import WebPhotos
from protection.devtools.benchmarks.vision import batching
from tests.matching.vision.pictures import drawn, pixels_of


@pytest.fixture(scope="module")
def batched(engine_config):
    with Analyser(engine_config, 2, batched=True) as analyser:
        yield analyser


@pytest.fixture(scope="module")
def batcher(analyser):
    return Batcher(shapes.FixedSessions(analyser.models, Placement("cpu"), [512, 1024], [4]))


@pytest.fixture
def link(batcher):
    ours, theirs = socket.socketpair()
    threading.Thread(target=host.serve, args=[theirs, batcher], daemon=True).start()
    with ours:
        yield ours


def in_order(rows):
    return rows[np.argsort(rows[:, 1:].sum(axis=1))]


def kill_while_at_work(pid):
    os.kill(pid, signal.SIGSTOP)
    threading.Timer(0.5, os.kill, [pid, signal.SIGKILL]).start()


@given(st.lists(st.tuples(st.integers(2, 65), st.integers(2, 65)) | st.just((7, 7)), min_size=1, max_size=60))
def test_views_stay_on_the_canvas_and_apart_and_the_oldest_goes_first(footprints):
    layout = canvases.lay_out(footprints, GPU_SIDES)
    covered = np.zeros((cells(layout.side) + 1,) * 2, int)
    for number, (row, column) in layout.corners.items():
        covered[row : row + footprints[number][0], column : column + footprints[number][1]] += 1
    assert 0 in layout.corners
    assert covered.max() == 1
    assert covered.sum() == sum(np.prod(footprints[number]) for number in layout.corners)


def test_a_view_among_others_or_cut_into_tiles_is_seen_as_it_is_alone(analyser, link):
    face = render.bounded(pixels_of(drawn()), 200)
    crowd = np.tile(face, (6, 9, 1))
    assert min(crowd.shape[:2]) > 1024
    views = [face, face[20:, :150], np.full((1, 1, 3), 255, np.uint8), face[:, ::-1].copy(), crowd]
    alone = Detector(analyser.models.detector, Placement()).look(views, 0.3)
    together = RemoteModels(link, analyser.models.dimension, 1024).look(views, 0.3)
    assert len(alone[0]) and len(alone[-1]) > 54
    for ours, theirs in zip(together, alone, strict=True):
        np.testing.assert_allclose(in_order(ours), in_order(theirs), atol=1e-2)


def test_more_than_one_request_holds_is_sent_in_parts(analyser, link, monkeypatch):
    faces = list(np.random.default_rng(0).integers(0, 256, (5, 112, 112, 3), np.uint8))
    models = RemoteModels(link, analyser.models.dimension, 1024)
    whole = models.embed(faces)
    monkeypatch.setattr(wire, "MAX_PIXEL_BYTES", 2 * faces[0].size)
    np.testing.assert_allclose(models.embed(faces), whole, atol=1e-5)


@pytest.mark.parametrize(
    ("are_faces", "count", "score", "sides"),
    [
        (False, 0, 0.5, []),
        (False, 2**31, 0.5, []),
        (False, 1, float("nan"), []),
        (False, 1, 0.0, []),
        (False, 1, 0.5, [0, 10]),
        (False, 1, 0.5, [10, 1025]),
        (False, 100, 0.5, [1024] * 200),
        (True, 1, 0.5, [112, 113]),
    ],
)
def test_a_request_out_of_bounds_ends_only_its_own_link(batcher, link, are_faces, count, score, sides):
    link.sendall(struct.pack(f"<?Id{len(sides)}H", are_faces, count, score, *sides))
    assert link.recv(1) == b""
    assert len(batcher.look([render.bounded(pixels_of(drawn()), 200)], 0.5)[0])


def test_batches_give_the_cpus_faces_in_few_runs_of_fixed_shapes(analyser, batched):
    files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, None), GPU_PICTURES)]
    faces, runs, changes, pixels, _rate = batching.compare(analyser, batched, files)
    assert faces.measured == faces.baseline >= len(files) / 2
    assert runs.measured <= 0.5
    assert changes.measured == 0 < changes.baseline
    assert pixels.ratio <= 1.5


def test_callers_at_once_each_get_their_own_answers_past_a_bad_file(analyser, batched):
    def search(number):
        return batched.analyse_images([b"text", drawn(number)])

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(search, range(4)))
    for number, (bad, good) in enumerate(results):
        [expected] = analyser.analyse_images([drawn(number)])[0].faces
        assert bad.code == Code.NOT_AN_IMAGE
        assert good.faces[0].box == pytest.approx(expected.box, abs=0.01)
        assert good.faces[0].vector @ expected.vector > 0.99


def test_portraits_and_videos_take_the_same_path(analyser, batched):
    video = io.BytesIO(filming.film([pixels_of(drawn(number)) for number in (0, 0, 1, 1)], 2))
    before = batched.device_state().tally.runs
    assert batched.inspect_portrait(drawn()).vector @ analyser.inspect_portrait(drawn()).vector > 0.99
    between = batched.device_state().tally.runs
    ours, theirs = (each.analyse_video(video).tracks for each in (batched, analyser))
    assert [track.moments for track in ours] == [track.moments for track in theirs] != []
    assert before < between < batched.device_state().tally.runs


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the maps of processes")
def test_the_process_that_runs_the_models_has_no_parser_and_the_others_stay_confined(batched):
    batched.analyse_images([drawn()])
    reader, *_, device = map(psutil.Process, batched.pids())

    def has_parsers(process):
        return any("/PIL/" in part.path or "heif" in part.path for part in process.memory_maps())

    assert has_parsers(reader) and not has_parsers(device)
    assert reader.rlimit(psutil.RLIMIT_DATA)[0] > 0
    assert reader.rlimit(psutil.RLIMIT_FSIZE) == device.rlimit(psutil.RLIMIT_FSIZE) == (0, 0)


def test_a_killed_analysis_process_is_no_fault_of_the_device(engine_config):
    with Analyser(engine_config, batched=True) as analyser:
        analyser.analyse_images([drawn()])
        reader, device = analyser.pids()
        kill_while_at_work(reader)
        assert analyser.analyse_images([drawn()])[0].code == Code.CRASHED
        analyser.analyse_images([drawn()])
        kill_while_at_work(analyser.pids()[0])
        assert [len(result.faces) for result in analyser.analyse_images([drawn(0), drawn(1)])] == [1, 1]
        assert (analyser.pids()[-1], analyser.device_fault()) == (device, "")


def test_a_device_that_dies_blames_no_file_and_is_started_again_later(engine_config, monkeypatch):
    with Analyser(engine_config, batched=True) as analyser:
        analyser.analyse_images([drawn()])
        pids, worked = analyser.pids(), analyser.busy_seconds()["image"]
        kill_while_at_work(pids[-1])
        with ThreadPoolExecutor(3) as threads:
            calls = [threads.submit(analyser.analyse_images, [drawn()]) for _ in range(3)]
        assert {(type(call.exception()), str(call.exception())) for call in calls} == {
            (DeviceFault, analyser.device_fault())
        }
        assert "Killed" in analyser.device_fault()
        assert not any(map(psutil.pid_exists, pids))
        assert analyser.busy_seconds()["image"] >= worked > 0
        with pytest.raises(DeviceFault, match="Killed"):
            analyser.inspect_portrait(drawn())
        assert analyser.pids() == []

        monkeypatch.setattr(searchers, "DEVICE_RETRY_SECONDS", 0)
        assert len(analyser.analyse_images([drawn()])[0].faces) == 1
        assert analyser.device_fault() == ""


def test_after_a_device_that_hangs_auto_goes_on_with_the_cpu(engine_config):
    if cards.driver():
        pytest.skip("this machine has NVIDIA's driver")
    with Analyser(replace(engine_config, device="auto"), deadline=3, batched=True) as analyser:
        analyser.device()
        os.kill(analyser.pids()[-1], signal.SIGSTOP)
        with pytest.raises(DeviceFault, match="no answer"):
            analyser.analyse_images([drawn()])
        assert len(analyser.analyse_images([drawn()])[0].faces) == 1
        assert analyser.device_state() is None
        assert "no answer" in analyser.device_fault(at_work=True)


def test_auto_uses_the_cpu_and_keeps_the_cause_when_the_gpu_does_not_start(engine_config, monkeypatch):
    if cards.driver():
        pytest.skip("this machine has NVIDIA's driver")
    monkeypatch.setattr(cards, "driver", object)
    with Analyser(replace(engine_config, device="auto")) as analyser:
        assert len(analyser.analyse_images([drawn()])[0].faces) == 1
        assert analyser.device() == "cpu"
        assert "libcuda.so.1" in analyser.device_fault()
        assert analyser.device_fault(at_work=True) == ""
