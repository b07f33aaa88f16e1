"""How busy analysis stays on a site that answers in bursts, beside the same run with the controller off."""

import tempfile
import time
from itertools import islice
from pathlib import Path

from matching.benchmarks._pipeline_site import serving
from matching.benchmarks._web_photos import WebPhotos
from matching.vision import render, store
from matching.vision.analyser import Analyser
from protection import engine
from protection.benchmark import Comparison, Options, apart

FILES = 60
PICTURES, FULL_PICTURES = 800, 2400
# The site answers at once for a moment, and then takes a while over each request.
BURST_SECONDS, LULL_SECONDS, SLOW_ANSWER_SECONDS = 1.0, 5.0, 0.3


class Bursts:
    """Each run begins with a burst, so that all meet the same site."""

    def __init__(self) -> None:
        self._began: dict[str, float] = {}

    def __call__(self, path: str) -> None:
        now = time.monotonic()
        began = self._began.setdefault(path.split("/")[1], now)
        if (now - began) % (BURST_SECONDS + LULL_SECONDS) > BURST_SECONDS and path.count("/") > 1:
            time.sleep(SLOW_ANSWER_SECONDS)


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config, 1) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), FILES)]
    pictures = FULL_PICTURES if options.full else PICTURES
    options.progress(f"Searching {pictures:,} pictures with the controller off, then on")
    with tempfile.TemporaryDirectory() as folder, serving(files, Bursts()) as origin:
        for number, file in enumerate(files):
            Path(folder, f"{number:03}.jpg").write_bytes(file)
        seen = apart.measure(f"{__package__}._flow_run", folder, origin, pictures, int(not options.photos))
    on, off = seen["on"], seen["off"]
    gears = ", ".join(f"{code} {share:.0%}" for code, share in on["gears"].items())
    return [
        Comparison(name, unit, on[figure], off[figure], "controller off", note)
        for name, unit, figure, note in (
            ("Analysis busy while any picture is unsearched", "%", "busy", f"gears: {gears}"),
            ("Analysis busy while fetched pictures wait", "%", "busy_when_fed", ""),
            ("Pictures searched on a bursty site", "photos/s", "rate", f"{seen['analysers']} analysers"),
        )
    ]
