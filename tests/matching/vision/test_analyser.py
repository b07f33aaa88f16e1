import io
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import psutil
import pytest
from PIL import ExifTags, Image

from matching.vision import analyser as analyser_module
from matching.vision import limits
from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
from matching.vision.errors import EngineUnavailable, ModelsMissing
from matching.vision.models import sessions
from matching.vision.results import Analysis, Code, Probe
from matching.vision.sandbox import process
from tests import material
from tests.matching.vision.pictures import drawn, pixels_of, png_claiming, quadrants, saved

TINY = saved(quadrants(), "PNG")


@pytest.fixture(scope="module")
def without_models(tmp_path_factory):
    with Analyser(VisionConfig(tmp_path_factory.mktemp("no-models"))) as analyser:
        yield analyser


def outcomes(results):
    return [result.format if isinstance(result, Analysis) else result.code for result in results]


def test_a_batch_keeps_its_order_and_goes_on_past_bad_items(analyser):
    frames = [Image.new("RGB", (8, 8), colour) for colour in ("red", "blue")]
    animation = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    oversized = b"\xff\xd8\xff" + bytes(limits.MAX_IMAGE_BYTES)
    results = analyser.analyse_images([drawn(), b"text", oversized, animation, b"\0\0\0\x18ftypisom", TINY])
    assert outcomes(results) == ["JPEG", Code.NOT_AN_IMAGE, Code.FILE_TOO_LARGE, "GIF", "MP4", "PNG"]
    assert [results[n].moving for n in (0, 3, 4, 5)] == [False, True, True, False]
    assert analyser.analyse_images([]) == []


def test_threads_share_the_workers_and_each_gets_its_own_answers(engine_config):
    with Analyser(engine_config, workers=2) as analyser, ThreadPoolExecutor(6) as threads:

        def widths(first):
            items = [saved(quadrants(first + n, 40), "PNG") for n in range(4)]
            return [result.width for result in analyser.analyse_images(items)]

        firsts = range(10, 70, 10)
        assert list(threads.map(widths, firsts)) == [list(range(first, first + 4)) for first in firsts]
        pids = analyser.pids()
        assert len(pids) == 2
    assert not any(map(psutil.pid_exists, pids))
    with pytest.raises(EngineUnavailable):
        analyser.analyse_images([TINY])


def test_a_hang_or_a_crash_costs_one_item(engine_config):
    with Analyser(engine_config, deadline=2) as analyser:
        analyser.device()
        os.kill(analyser.pids()[0], signal.SIGSTOP)
        assert outcomes(analyser.analyse_images([TINY, TINY])) == [Code.TIMEOUT, "PNG"]

        [pid] = analyser.pids()
        os.kill(pid, signal.SIGSTOP)
        threading.Timer(0.2, os.kill, [pid, signal.SIGKILL]).start()
        assert outcomes(analyser.analyse_images([TINY, TINY])) == [Code.CRASHED, "PNG"]


def test_an_item_that_needs_too_much_memory_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(analyser_module, "MEMORY_CEILING_BYTES", 300 * 1024**2)
    with Analyser(VisionConfig(tmp_path)) as analyser:
        assert analyser.probe(png_claiming(10_000, 10_000)).code == Code.OUT_OF_MEMORY
        assert analyser.probe(TINY) == Probe("PNG", 96, 64, moving=False)


def test_a_process_holds_no_secret_can_write_no_file_and_is_recycled(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTECTION_MASTER_KEY", "secret")
    monkeypatch.setattr(process, "RECYCLE_REQUESTS", 2)
    with Analyser(VisionConfig(tmp_path)) as analyser:
        assert analyser.pids() == []
        analyser.probe(TINY)
        child = psutil.Process(analyser.pids()[0])
        assert not [name for name in child.environ() if name.startswith(("PROTECTION", "DATABASE", "HOME"))]
        if sys.platform == "linux":
            assert child.rlimit(psutil.RLIMIT_FSIZE) == child.rlimit(psutil.RLIMIT_CORE) == (0, 0)
        assert analyser.probe(TINY).format == "PNG"
        assert not child.is_running()


SERVER = """
import sys, time
from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
analyser = Analyser(VisionConfig(sys.argv[1]))
analyser.probe(b"text")
print(*analyser.pids(), *{"onnxruntime", "onnx", "av", "PIL", "django"} & set(sys.modules), flush=True)
time.sleep(60)
"""


def test_the_server_loads_no_decoder_and_its_children_end_when_it_is_killed(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, tmp_path], stdout=subprocess.PIPE, cwd=material.ROOT
    ) as server:
        pid, *heavy = server.stdout.readline().split()
        child = psutil.Process(int(pid))
        server.kill()
    assert heavy == []
    give_up = time.monotonic() + 20
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < give_up:
            if child.status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(child.pid)
            time.sleep(0.05)


def test_demanding_cuda_without_it_is_an_error_and_auto_reports_the_cpu(engine_config):
    if sessions.gpu_memory():
        pytest.skip("this machine has a GPU")
    with (
        Analyser(replace(engine_config, device="cuda")) as analyser,
        pytest.raises(EngineUnavailable, match="CUDA"),
    ):
        analyser.analyse_images([TINY])
    with Analyser(replace(engine_config, device="auto")) as analyser:
        assert analyser.device() == "cpu"


def test_missing_models_are_the_installations_fault_not_the_items(without_models):
    with pytest.raises(ModelsMissing):
        without_models.analyse_images([TINY])


def test_a_clean_photo_is_upright_bounded_and_without_metadata(without_models):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "Client A"
    data = saved(quadrants(3000, 1500), "JPEG", exif=exif, comment="Client A", xmp=b"Client A")
    clean = without_models.clean_photo(data + b"Client A")
    image = Image.open(io.BytesIO(clean.data))
    assert image.size == (clean.width, clean.height) == (1000, 2000)
    assert b"Client A" not in clean.data
    assert [marker for marker, _ in image.applist] == ["APP0"]


def test_an_upload_that_is_no_photo_is_refused_with_its_cause(without_models):
    assert without_models.clean_photo(b"%PDF-1.4").detail == "PDF"
    assert without_models.clean_photo(png_claiming(20_000, 20_000)).code == Code.TOO_MANY_PIXELS
    assert without_models.clean_photo(TINY + bytes(limits.MAX_IMAGE_BYTES)).code == Code.FILE_TOO_LARGE


def test_a_picture_for_review_can_be_bounded_blurred_and_grey(without_models):
    noise = np.random.default_rng(0).integers(0, 256, (300, 600, 3), np.uint8)
    plain = pixels_of(without_models.render(saved(noise, "PNG"), max_side=300))
    hidden = pixels_of(without_models.render(saved(noise, "PNG"), max_side=300, blur=True, grey=True))
    assert plain.shape == hidden.shape == (150, 300, 3)
    assert hidden.std() < 3 < 15 < plain.std()
    assert (hidden[..., 0] == hidden[..., 2]).all()
    outside = without_models.render(TINY, (-5000.0, 9000.0, 4000.0, 4000.0))
    assert not pixels_of(outside).any()
