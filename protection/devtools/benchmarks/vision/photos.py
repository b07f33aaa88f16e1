"""Searching web photos for faces, beside stock OpenCV on the same cores."""

from itertools import islice

from django.conf import settings

from matching import engine
from matching.vision.analyser import Analyser
from matching.vision.images import render
from matching.vision.models import store
from matching.vision.results import Analysis
from protection.devtools.benchmarks.harness import stock_opencv
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.harness.face_search import CLIENTS, clock_for, random_gallery
from protection.devtools.benchmarks.harness.web_photos import WebPhotos

PHOTOS, FULL_PHOTOS = 60, 300
# The two take turns this often, so that other load on the machine falls on both alike.
TURN = 6


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    stock = stock_opencv.Stock(config)
    with Analyser(config, 1) as analyser:
        photos = islice(WebPhotos(analyser, options.photos), FULL_PHOTOS if options.full else PHOTOS)
        files = [render.jpeg(pixels, 85) for pixels in photos]
        options.progress("Timing one core")
        rows = [_speed(analyser, stock, files)]
    if settings.ANALYSERS > 1:
        options.progress(f"Timing {settings.ANALYSERS} cores")
        with Analyser(config, settings.ANALYSERS) as analyser:
            rows.append(_speed(analyser, stock, files))
    return rows


def _speed(analyser: Analyser, stock: stock_opencv.Stock, files: list[bytes]) -> Comparison:
    gallery, clock = random_gallery(analyser), clock_for(analyser)
    turn = TURN * analyser.workers
    our_seconds = stock_seconds = 0.0
    our_faces = stock_faces = 0
    with stock_opencv.opencv_threads(analyser.workers):
        analyser.analyse_images(files[:turn])
        stock.search_file(files[1])
        for start in range(0, len(files), turn):
            began = clock()
            results = analyser.analyse_images(files[start : start + turn])
            faces = [face for result in results if isinstance(result, Analysis) for face in result.faces]
            gallery.match_faces(faces)
            between = clock()
            stock_faces += sum(len(stock.search_file(data)) for data in files[start : start + turn])
            stock_seconds += clock() - between
            our_seconds += between - began
            our_faces += len(faces)
    cores = "1 core" if analyser.workers == 1 else f"{analyser.workers} cores"
    return Comparison(
        f"Web photos, {cores} ({analyser.device()})",
        "photos/s",
        len(files) / our_seconds,
        len(files) / stock_seconds,
        stock_opencv.NAME,
        f"{our_faces} faces against {stock_faces} in {len(files)} photos; with hashes, {CLIENTS:,} clients",
    )
