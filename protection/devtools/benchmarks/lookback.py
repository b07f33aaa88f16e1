"""The look-back scan beside the time it takes just to read the vectors."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from django.conf import settings
from django.db import connection

from matching.lookback.dayfiles import STRETCH, THREADS, DayFiles
from matching.lookback.index import FaceIndex
from matching.lookback.postgres import DayPartitions
from matching.vision.faces.calibration import Calibration
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.timing import best_seconds

MODEL = "benchmark"
DIMENSION = 128
REFERENCES = 4
THRESHOLD = 0.4
# As far from the centre as the default model's mean is.
MEAN_LENGTH = 0.3
BATCH = 50_000
FACES_A_DAY = 1_000_000
FIRST_DAY = date(2000, 1, 1)
URL = "https://media.example/{}/{:06d}.jpg"


def run(options: Options) -> list[Comparison]:
    """PROTECTION_BENCHMARK_FACES sets another size."""
    on_postgres = connection.vendor == "postgresql"
    usual = (5_000_000 if on_postgres else 10_000_000) if options.full else 500_000
    chosen = os.environ.get("PROTECTION_BENCHMARK_FACES") or str(usual)
    if not chosen.isdecimal() or not int(chosen):
        raise CannotRun("PROTECTION_BENCHMARK_FACES must be a whole number above 0.")
    faces = int(chosen)
    if on_postgres:
        return _partitions(faces, options)
    if shutil.disk_usage(settings.DATA_DIR).free < 2 * faces * (DIMENSION + len(URL)):
        raise CannotRun(f"There is too little disk space for {faces:,} faces.")
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        return _day_files(DayFiles(Path(folder)), faces, options)


def _day_files(index: DayFiles, faces: int, options: Options) -> list[Comparison]:
    search = _fill(index, faces, options)
    files = list(index.root.glob("*/*/vectors"))
    seconds, reading = best_seconds(search, partial(_read, files))
    heap = _peak_heap(search)
    size = sum(path.stat().st_size for path in index.root.glob("*/*/*") if path.name != "urls") / faces
    note = f"{faces:,} faces, {REFERENCES} references, {THREADS} threads"
    return [
        Comparison("Look-back scan", "s", seconds, reading, "reading the vectors", note),
        Comparison("Look-back size", "bytes a face", size, 4 * DIMENSION, "float32 vectors", "without URLs"),
        Comparison(
            "Look-back heap", "MB", heap / 1e6, faces * DIMENSION / 1e6, "the vectors", "whole process"
        ),
    ]


def _partitions(faces: int, options: Options) -> list[Comparison]:
    index = DayPartitions()
    if index.days():
        raise CannotRun("This database already holds a look-back index; use an empty one.")
    try:
        search = _fill(index, faces, options)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        seconds, reading = best_seconds(search, index.days)
        size = sum(day.size for day in index.days()) / faces - len(URL.format(FIRST_DAY, 0))
    finally:
        index.expire(FIRST_DAY + timedelta(days=faces // FACES_A_DAY + 1))
    note = f"{faces:,} faces, {REFERENCES} references"
    return [
        Comparison("Look-back scan, pgvector", "s", seconds, reading, "counting the rows", note),
        Comparison("Look-back size, pgvector", "bytes a face", size, 4 * DIMENSION, "float32 vectors"),
    ]


def _fill(index: FaceIndex, faces: int, options: Options) -> Callable[[], None]:
    """Store one batch of random faces over and over, and return a search that checks its answer."""
    random = np.random.default_rng(0)
    mean = np.full(DIMENSION, MEAN_LENGTH / np.sqrt(DIMENSION), np.float32)
    vectors = random.standard_normal((BATCH, DIMENSION), np.float32) / np.float32(np.sqrt(DIMENSION)) + mean
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = list(vectors)
    planted: set[str] = set()
    for stored in range(0, faces, FACES_A_DAY):
        options.progress(f"Storing faces: {stored:,} of {faces:,}")
        day, count = FIRST_DAY + timedelta(stored // FACES_A_DAY), min(FACES_A_DAY, faces - stored)
        url = partial(URL.format, day.isoformat())
        planted.update(map(url, range(0, count, BATCH)))
        if isinstance(index, DayFiles) and stored and count == FACES_A_DAY:
            _repeat_first_day(index.root / MODEL, day.isoformat())
            continue
        for start in range(0, count, BATCH):
            urls = map(url, range(start, min(start + BATCH, count)))
            index.add(MODEL, list(zip(urls, rows, strict=False)), day)
    calibration = Calibration(MODEL, mean, {}, {})

    def search() -> None:
        if not planted <= {hit.url for hit in index.search(calibration, vectors[:REFERENCES], THRESHOLD)}:
            raise AssertionError("The search lost a face.")

    return search


def _repeat_first_day(folder: Path, day: str) -> None:
    """Real copies of its files, with URLs of their own, are much quicker to make than another day."""
    first = FIRST_DAY.isoformat()
    urls = Path(shutil.copytree(folder / first, folder / day)) / "urls"
    urls.write_bytes(urls.read_bytes().replace(first.encode(), day.encode()))


def _read(files: list[Path]) -> None:
    """Touch every byte through a map, which is quicker than copying them, on as many threads."""
    size = STRETCH * DIMENSION

    def touch(part: tuple[Path, int]) -> None:
        np.memmap(part[0], np.uint8, "r", offset=part[1])[:size].max()

    parts = [(path, offset) for path in files for offset in range(0, path.stat().st_size, size)]
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(touch, parts))


def _peak_heap(work: Callable[[], None]) -> int:
    """The most resident memory that was not backed by a file."""
    process, done, peak = psutil.Process(), threading.Event(), 0
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(work)
        future.add_done_callback(lambda _: done.set())
        while True:
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            if done.wait(0.002):
                future.result()
                return peak
