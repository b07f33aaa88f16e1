"""Ten machines on 880,000 pictures a day, simulated with the real controller and this machine's core."""

import time
from itertools import islice

from matching.benchmarks._fleet_model import simulate
from matching.benchmarks._web_photos import WebPhotos
from matching.vision import render, store
from matching.vision.analyser import Analyser
from protection import engine
from protection.benchmark import Comparison, Options

PHOTOS = 60


def _core_rate(options: Options) -> float:
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config, 1) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), PHOTOS)]
        analyser.analyse_images(files[:3])
        began = time.perf_counter()
        analyser.analyse_images(files)
        return PHOTOS / (time.perf_counter() - began)


def run(options: Options) -> list[Comparison]:
    rate = _core_rate(options)
    options.progress("Simulating a day with the controller on, and a day with it off")
    on, off = (simulate(rate, controlled=controlled) for controlled in (True, False))
    return [
        Comparison(f"Simulated day: {name}", unit, ours, theirs, "controller off", note)
        for name, unit, ours, theirs, note in (
            ("searched", "%", 100 * on.searched, 100 * off.searched, f"a core does {rate:.1f} photos/s"),
            ("wait for analysis", "s", on.wait_seconds, off.wait_seconds, "99th percentile; lower is better"),
            ("scratch store full", "s", on.full_seconds, off.full_seconds, f"{on.shifts} shifts of gear"),
            ("time spent on pictures", "%", 100 * on.load, 100 * off.load, "of the analysis machines' time"),
        )
    ]
