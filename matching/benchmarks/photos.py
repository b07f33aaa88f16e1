"""Searching web photos for faces, beside stock OpenCV on the same cores; and memory over many photos."""

import time
from itertools import cycle, islice

import psutil

from matching.benchmarks import _stock
from matching.benchmarks._engine import CLIENTS, megabytes, random_gallery
from matching.benchmarks._web_photos import WebPhotos
from matching.vision import render, store
from matching.vision.analyser import Analyser
from matching.vision.results import Analysis
from protection import engine
from protection.benchmark import Comparison, Options

PHOTOS = 90
# The two take turns this often, so that other load on the machine falls on both alike.
TURN = 6
MEMORY_PHOTOS, FULL_MEMORY_PHOTOS = 300, 20_000
MEMORY_BATCH = 30


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    stock = _stock.Stock(config)
    with Analyser(config, 1) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), PHOTOS)]
        options.progress("Timing one core")
        rows = [_speed(analyser, stock, files)]
    cores = min(psutil.cpu_count() or 1, 4)
    with Analyser(config, cores) as analyser:
        if cores > 1:
            options.progress(f"Timing {cores} cores")
            rows.append(_speed(analyser, stock, files))
        return [*rows, _memory(analyser, files, options)]


def _speed(analyser: Analyser, stock: _stock.Stock, files: list[bytes]) -> Comparison:
    gallery = random_gallery(analyser)
    turn = TURN * analyser.workers
    our_seconds = stock_seconds = 0.0
    our_faces = stock_faces = 0
    with _stock.opencv_threads(analyser.workers):
        analyser.analyse_images(files[:turn])
        stock.search_file(files[1])
        for start in range(0, len(files), turn):
            began = time.perf_counter()
            results = analyser.analyse_images(files[start : start + turn])
            vectors = [
                face.vector for result in results if isinstance(result, Analysis) for face in result.faces
            ]
            gallery.match(vectors)
            between = time.perf_counter()
            stock_faces += sum(len(stock.search_file(data)) for data in files[start : start + turn])
            stock_seconds += time.perf_counter() - between
            our_seconds += between - began
            our_faces += len(vectors)
    cores = "1 core" if analyser.workers == 1 else f"{analyser.workers} cores"
    return Comparison(
        f"Web photos, {cores} ({analyser.device()})",
        "photos/s",
        len(files) / our_seconds,
        len(files) / stock_seconds,
        _stock.NAME,
        f"{our_faces} faces against {stock_faces} in {len(files)} photos; with hashes, {CLIENTS:,} clients",
    )


def _memory(analyser: Analyser, files: list[bytes], options: Options) -> Comparison:
    total = FULL_MEMORY_PHOTOS if options.full else MEMORY_PHOTOS
    stream, readings = cycle(files), []
    for done in range(0, total, MEMORY_BATCH):
        if done % (100 * MEMORY_BATCH) == 0:
            options.progress(f"Memory: {done:,} of {total:,} photos")
        analyser.analyse_images(list(islice(stream, MEMORY_BATCH)))
        readings.append(megabytes(analyser))
    fifth = max(1, len(readings) // 5)
    return Comparison(
        f"Memory over {total:,} photos",
        "MB",
        max(readings[-fifth:]),
        max(readings[:fifth]),
        "the first fifth",
        f"peak of the last fifth, for {analyser.workers} analysis processes; {max(readings):.0f} MB at most",
    )
