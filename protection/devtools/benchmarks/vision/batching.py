"""The GPU's path run on the CPU, beside the CPU's own: the faces, the session runs and the pixels."""

import time
from dataclasses import astuple, replace
from itertools import islice

import numpy as np
import psutil

from matching import engine
from matching.vision.analyser import GPU_PICTURES, Analyser
from matching.vision.faces.pipeline import FacePipeline
from matching.vision.images import decode, render
from matching.vision.models import sessions, store
from matching.vision.results import Analysis, Face, Failure, RunCounts
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.harness.web_photos import WebPhotos

PHOTOS, FULL_PHOTOS = 4 * GPU_PICTURES, 20 * GPU_PICTURES
# Two faces are the same if no landmark is further off than this, in pixels.
SAME_PLACE = 0.1
CPU_PATH = "the CPU's path"


def run(options: Options) -> list[Comparison]:
    config = replace(engine.vision_config(), device="cpu")
    store.ensure_models(config)
    # One worker is the worst case: no other's views fill its batches.
    with Analyser(config) as analyser, Analyser(config, batched=True) as in_batches:
        photos = islice(WebPhotos(analyser, options.photos), FULL_PHOTOS if options.full else PHOTOS)
        files = [render.jpeg(pixels, 85) for pixels in photos]
        options.progress(f"Searching {len(files)} photos both ways")
        return compare(analyser, in_batches, files)


def compare(analyser: Analyser, in_batches: Analyser, files: list[bytes]) -> list[Comparison]:
    expected, plain_seconds, _ = _search(analyser, files)
    plain = _count_plain(analyser.models, files)
    found, seconds, batched = _search(in_batches, files)
    count = len(files)
    pairs = [pair for ours, theirs in zip(found, expected, strict=True) for pair in _pairs(ours, theirs)]
    likeness = min((float(ours.vector @ theirs.vector) for ours, theirs in pairs), default=1.0)
    feeding, hosting = seconds["feeding"], seconds["device"] - batched.seconds
    return [
        Comparison(
            "Batched: the same faces",
            "faces",
            len(pairs),
            sum(map(len, expected)),
            CPU_PATH,
            f"of {sum(map(len, found))} found in {count} photos; least cosine {likeness:.3f}",
        ),
        Comparison("Batched: session runs", "a photo", batched.runs / count, plain.runs / count, CPU_PATH),
        Comparison(
            "Batched: changes of shape",
            "a photo",
            batched.shape_changes / count,
            plain.shape_changes / count,
            CPU_PATH,
        ),
        Comparison(
            "Batched: pixels",
            "million a photo",
            batched.pixels / count / 1e6,
            plain.pixels / count / 1e6,
            CPU_PATH,
        ),
        Comparison(
            "Batched: all but the models",
            "photos/s a core",
            count / (feeding + hosting),
            count / plain_seconds["feeding"],
            f"{CPU_PATH}, with the models",
            f"this bounds any GPU; {1000 * hosting / count:.1f} ms a photo is in the device's process",
        ),
    ]


def _search(
    analyser: Analyser, files: list[bytes]
) -> tuple[list[tuple[Face, ...]], dict[str, float], RunCounts]:
    """The faces, the processor time of the device's process and of all others, and the device's counts."""
    analyser.analyse_images(files[:1])
    state = analyser.device_state()
    processes = [psutil.Process(pid) for pid in analyser.pids()]

    def used() -> np.ndarray:
        each = [sum(process.cpu_times()[:2]) for process in processes]
        device = each.pop() if state else 0
        return np.array([time.process_time() + sum(each), device])

    before = used()
    results: list[Analysis | Failure] = analyser.analyse_images(files)
    feeding, device = used() - before
    later = analyser.device_state()
    tally = _since(state.tally, later.tally) if state and later else RunCounts()
    faces = [result.faces if isinstance(result, Analysis) else () for result in results]
    return faces, {"feeding": feeding, "device": device}, tally


def _count_plain(models: store.PreparedModels, files: list[bytes]) -> RunCounts:
    """In this process, since the files are our own."""
    pipeline = FacePipeline(models, sessions.Placement("cpu"))
    before = replace(sessions.tally)
    for data in files:
        pipeline.embed(pipeline.sight(decode.decode(data).pixels)[0])
    return _since(before, sessions.tally)


def _since(earlier: RunCounts, later: RunCounts) -> RunCounts:
    return RunCounts(*(now - then for now, then in zip(astuple(later), astuple(earlier), strict=True)))


def _pairs(found: tuple[Face, ...], expected: tuple[Face, ...]) -> list[tuple[Face, Face]]:
    return [
        (ours, theirs)
        for ours in found
        for theirs in expected
        if np.allclose(ours.landmarks, theirs.landmarks, rtol=0, atol=SAME_PLACE)
    ]
