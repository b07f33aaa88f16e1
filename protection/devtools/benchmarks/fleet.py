"""Ten machines on 880,000 pictures a day, simulated with the real controller and this machine's core."""

from itertools import islice

import psutil

from matching import engine
from matching.vision.analyser import Analyser
from matching.vision.images import render
from matching.vision.models import store
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.harness.fleet_model import simulate
from protection.devtools.benchmarks.harness.web_photos import WebPhotos

PHOTOS = 60


def _processor_seconds(analyser: Analyser) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in analyser.pids())


def _core_rate(options: Options) -> float:
    """By processor time, so that other load on this machine hardly counts."""
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config, 1) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), PHOTOS)]
        analyser.analyse_images(files[:3])
        before = _processor_seconds(analyser)
        analyser.analyse_images(files)
        return PHOTOS / (_processor_seconds(analyser) - before)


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
