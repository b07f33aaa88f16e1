"""Searching 720p video beside stock OpenCV on one core; and memory for a short and a long video."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from matching import engine
from matching.evaluation import filming
from matching.vision.analyser import Analyser
from matching.vision.config import VisionConfig
from matching.vision.models import store
from matching.vision.results import Failure
from matching.vision.video.appearances import clients_in
from protection.devtools.benchmarks.harness import stock_opencv
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.face_search import clock_for, megabytes, random_gallery
from protection.devtools.benchmarks.harness.timing import best_seconds
from protection.devtools.benchmarks.harness.web_photos import WebPhotos

SIZE, RATE = (1280, 720), 30
SHOT_SECONDS = 3
SHOTS, FULL_SHOTS = 2, 4
# Memory depends on the length, not the size of a frame, so a small video shows it sooner.
SMALL_SIZE, SMALL_RATE = (320, 180), 10
MINUTES, FULL_MINUTES = (0.2, 2), (6, 60)


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config) as analyser, stock_opencv.opencv_threads(1):
        photos = WebPhotos(analyser, options.photos)
        shots = [photos.make(SIZE, face=True) for _ in range(FULL_SHOTS if options.full else SHOTS)]
        seconds = len(shots) * SHOT_SECONDS
        options.progress("Timing 720p")
        video = filming.film(_frames(shots, SIZE, RATE), RATE, preset="medium")
        rows = _speed(analyser, stock_opencv.Stock(config), video, seconds)
    options.progress("Measuring memory")
    small = filming.film(_frames(shots, SMALL_SIZE, SMALL_RATE), SMALL_RATE)
    short, long = FULL_MINUTES if options.full else MINUTES
    peaks = [
        _peak(config, filming.repeated(small, round(minutes * 60 / seconds))) for minutes in (long, short)
    ]
    return [
        *rows,
        Comparison(f"Memory for {long:g} minutes of video", "MB", peaks[0], peaks[1], f"{short:g} minutes"),
    ]


def _frames(shots: list[np.ndarray], size: tuple[int, int], rate: int) -> Iterator[np.ndarray]:
    for number in range(len(shots) * SHOT_SECONDS * rate):
        shot = shots[number // (SHOT_SECONDS * rate)]
        yield filming.hand_held(shot, size, number / rate, zoom=size[0] / shot.shape[1])


def _speed(analyser: Analyser, stock: stock_opencv.Stock, video: bytes, length: float) -> list[Comparison]:
    gallery, clock = random_gallery(analyser), clock_for(analyser)

    def ours() -> None:
        for piece in analyser.video_pieces(io.BytesIO(video)):
            if isinstance(piece, Failure):
                raise CannotRun(piece.detail)
            clients_in(piece, gallery)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip.mp4"
        path.write_bytes(video)
        our_seconds, sampled = best_seconds(
            ours, lambda: _stock_search(stock, path, every=RATE // 2), clock=clock
        )
        began = clock()
        _stock_search(stock, path, every=1)
        every_frame = clock() - began
    return [
        Comparison(
            "720p video, 1 core",
            "× real time",
            length / our_seconds,
            length / seconds,
            f"{stock_opencv.NAME}, {how}",
        )
        for seconds, how in ((every_frame, "every frame"), (sampled, "2 frames a second"))
    ]


def _stock_search(stock: stock_opencv.Stock, path: Path, every: int) -> None:
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    if not capture.isOpened():
        raise CannotRun("This build of OpenCV cannot read video.")
    number = 0
    while capture.grab():
        if number % every == 0:
            stock.search(capture.retrieve()[1])
        number += 1
    capture.release()


def _peak(config: VisionConfig, video: bytes) -> float:
    with Analyser(config) as analyser:
        return max(megabytes(analyser) for _ in analyser.video_pieces(io.BytesIO(video)))
