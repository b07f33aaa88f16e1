"""From crawl to candidate in the embedded server, beside the engine alone on the same files."""

import tempfile
from itertools import islice
from pathlib import Path

from matching import engine
from matching.vision.analyser import Analyser
from matching.vision.images import render
from matching.vision.models import store
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.harness.web_photos import WebPhotos
from protection.devtools.benchmarks.programs.pipeline_site import serving

FILES = 90
CLIENTS = 1000
# Pictures in each timed round, and in the run whose memory is watched.
ROUND, FULL_ROUND = 360, 1080
LONG_RUN, FULL_LONG_RUN = 900, 20_000


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config, 1) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), FILES)]
    size, long_run = (FULL_ROUND, FULL_LONG_RUN) if options.full else (ROUND, LONG_RUN)
    options.progress(f"Searching {4 * size + long_run:,} pictures")
    with tempfile.TemporaryDirectory() as folder, serving(files) as origin:
        for number, file in enumerate(files):
            Path(folder, f"{number:03}.jpg").write_bytes(file)
        drawn = int(options.photos is None)
        seen = subprocesses.measure(
            f"{__package__}.programs.pipeline_run", folder, origin, size, CLIENTS, long_run, drawn
        )
    one, many, memory = seen["one"], seen["many"], seen["memory"]
    fifth = len(memory) // 5
    return [
        Comparison("Crawl to candidate", "photos/s", one["server"], one["engine"], "the engine alone"),
        Comparison(
            f"The same, with {CLIENTS:,} clients",
            "of the engine's rate",
            many["server"] / many["engine"],
            one["server"] / one["engine"],
            "one client",
            f"{many['server']:.0f} photos/s",
        ),
        Comparison(
            f"Server memory over {long_run:,} photos",
            "MB",
            max(memory[-fifth:]),
            max(memory[fifth : 2 * fifth]),
            "the second fifth",
            f"peak of the last fifth, with analysers and scratch store; {max(memory):.0f} MB at most",
        ),
    ]
