"""From crawl to candidate in the embedded server, beside the engine alone or beside another checkout."""

import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

from matching import engine
from matching.vision.analyser import Analyser
from matching.vision.images import render
from matching.vision.models import store
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.web_photos import WebPhotos
from protection.devtools.benchmarks.programs.pipeline_site import serving

FILES = 90
CLIENTS = 1000
# Pictures in each timed round, and in the run whose memory is watched.
ROUND, FULL_ROUND = 360, 1080
LONG_RUN, FULL_LONG_RUN = 900, 20_000
TURNS, FULL_TURNS = 2, 4
# Where a checkout keeps the server that is timed: now, and in the first release.
SERVERS = (f"{__package__}.programs.pipeline_run", "matching.benchmarks._pipeline_run")


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    store.ensure_models(config)
    with Analyser(config, 1) as analyser:
        files = [render.jpeg(pixels, 85) for pixels in islice(WebPhotos(analyser, options.photos), FILES)]
    size, long_run = (FULL_ROUND, FULL_LONG_RUN) if options.full else (ROUND, LONG_RUN)
    with tempfile.TemporaryDirectory() as folder, serving(files) as origin:
        for number, file in enumerate(files):
            Path(folder, f"{number:03}.jpg").write_bytes(file)
        drawn = int(options.photos is None)
        if options.against:
            return _in_turns(options.against, options, size, (folder, origin, size, drawn))
        options.progress(f"Searching {4 * size + long_run:,} pictures")
        seen = subprocesses.measure(SERVERS[0], folder, origin, size, CLIENTS, long_run, drawn)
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


def _server_in(checkout: Path) -> str:
    for module in SERVERS:
        if checkout.joinpath(*module.split(".")).with_suffix(".py").is_file():
            return module
    raise CannotRun(f"{checkout} is not a checkout of Protection.")


def _in_turns(other: Path, options: Options, size: int, arguments: tuple[object, ...]) -> list[Comparison]:
    """Each turn has a new server, so that the one at rest costs the other nothing."""
    ours, theirs = Counter[str](), Counter[str]()
    contenders = [(theirs, other), (ours, subprocesses.THIS_CHECKOUT)]
    turns = FULL_TURNS if options.full else TURNS
    for _ in range(turns):
        for total, checkout in contenders:
            program = f"{__package__}.programs.pipeline_turn"
            seen = subprocesses.measure(program, _server_in(checkout), *arguments, checkout=checkout)
            options.progress(f"{checkout}: {size / seen['seconds']:.1f} photos/s")
            total.update(seen)
        contenders.reverse()
    photos = turns * size
    server, children = (
        " against ".join(f"{1000 * total[part] / photos:.1f}" for total in (ours, theirs))
        for part in ("server", "children")
    )
    return [
        Comparison(
            "Crawl to candidate",
            "photos/s",
            photos / ours["seconds"],
            photos / theirs["seconds"],
            str(other),
            f"{turns} turns of {size:,} photos each, no two with the same bytes",
        ),
        Comparison(
            "The same, by processor time",
            "photos/s a core",
            photos / (ours["server"] + ours["children"]),
            photos / (theirs["server"] + theirs["children"]),
            str(other),
            f"ms a photo: {server} in the server, {children} in its child processes",
        ),
    ]
