"""How busy analysis stays on a site that answers in bursts, beside the same run with the controller off."""

import tempfile
import time
from itertools import islice
from pathlib import Path

from django.conf import settings

from matching import engine
from matching.vision.analyser import Analyser
from matching.vision.images import render
from matching.vision.models import store
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.harness.web_photos import WebPhotos
from protection.devtools.benchmarks.programs.pipeline_site import serving

FILES = 60
# The site is scaled to the engine's rate, so that it is as hard for a fast machine as for a slow one.
SECONDS_OF_WORK, FULL_SECONDS_OF_WORK = 20, 90
# In a burst it answers at once. In a lull each answer takes as long as this many pictures take to analyse.
BURST_SECONDS, LULL_SECONDS, PICTURES_AN_ANSWER = 1.0, 5.0, 10


class Bursts:
    """Each run begins with a burst, so that all meet the same site."""

    def __init__(self, slow_answer_seconds: float) -> None:
        self._slow_answer_seconds = slow_answer_seconds
        self._began: dict[str, float] = {}

    def __call__(self, path: str) -> None:
        now = time.monotonic()
        began = self._began.setdefault(path.split("/")[1], now)
        if (now - began) % (BURST_SECONDS + LULL_SECONDS) > BURST_SECONDS and path.count("/") > 1:
            time.sleep(self._slow_answer_seconds)


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config, settings.ANALYSERS) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), FILES)]
        analyser.analyse_images(files[: 2 * analyser.workers])
        began = time.perf_counter()
        analyser.analyse_images(files)
        rate = FILES / (time.perf_counter() - began)
    pictures = round(rate * (FULL_SECONDS_OF_WORK if options.full else SECONDS_OF_WORK))
    options.progress(f"Searching {pictures:,} pictures with the controller off, then on")
    with tempfile.TemporaryDirectory() as folder, serving(files, Bursts(PICTURES_AN_ANSWER / rate)) as origin:
        for number, file in enumerate(files):
            Path(folder, f"{number:03}.jpg").write_bytes(file)
        seen = subprocesses.measure(
            f"{__package__}.programs.flow_run", folder, origin, pictures, int(not options.photos)
        )
    on, off = seen["on"], seen["off"]
    gears = ", ".join(f"{code} {share:.0%}" for code, share in on["gears"].items())
    return [
        Comparison(name, unit, on[figure], off[figure], "controller off", note)
        for name, unit, figure, note in (
            ("Analysis busy while any picture is unsearched", "%", "busy", f"gears: {gears}"),
            ("Analysis busy while fetched pictures wait", "%", "busy_when_fed", ""),
            ("Pictures searched on a bursty site", "photos/s", "rate", f"the engine alone does {rate:.1f}"),
        )
    ]
