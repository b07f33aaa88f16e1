"""The embedded workers and scheduler in a process of their own, for the flow benchmark."""

import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import django

django.setup()

from django.conf import settings

from matching import engine
from matching.crawl import handoff
from matching.vision.results import Analysis
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.programs.pipeline_run import Bench
from protection.jobs.flow_control import current_gear
from protection.jobs.flow_control.controller import Gear

SAMPLE_SECONDS = 0.1


def _measure(bench: Bench, pictures: int, *, controlled: bool) -> dict[str, Any]:
    """The clock runs from the source's approval until nothing is pending."""
    settings.FLOW_CONTROL = controlled
    # An idle installation rests in this gear.
    while current_gear.current() is not (Gear.FEED if controlled else Gear.STEADY):
        time.sleep(SAMPLE_SECONDS)
    gears: Counter[str] = Counter()
    fed = 0.0
    busy = -engine.analyser().busy_seconds()["image"]
    began = sampled = time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        search = thread.submit(bench.search, pictures)
        while not search.done():
            time.sleep(SAMPLE_SECONDS)
            waiting, now = handoff.waiting_images().filter(due_at__isnull=False).exists(), time.perf_counter()
            fed, sampled = fed + (now - sampled) * waiting, now
            gears[current_gear.current().code] += 1
        search.result()
    busy = (busy + engine.analyser().busy_seconds()["image"]) / settings.ANALYSERS
    return {
        "busy": 100 * busy / (sampled - began),
        "busy_when_fed": 100 * busy / fed,
        "rate": pictures / (sampled - began),
        "gears": {code: count / gears.total() for code, count in gears.most_common()},
    }


def main(folder: str, origin: str, pictures: str, drawn: str) -> None:
    files = [path.read_bytes() for path in sorted(Path(folder).iterdir())]
    bench = Bench(files, origin, drawn=drawn == "1")
    results = engine.analyser().analyse_images(files)
    bench.enrol([next(each.faces[0].vector for each in results if isinstance(each, Analysis) and each.faces)])
    off, on = (_measure(bench, int(pictures), controlled=controlled) for controlled in (False, True))
    engine.close()
    shutil.rmtree(settings.SCRATCH_DIR, ignore_errors=True)
    subprocesses.answer({"on": on, "off": off})


if __name__ == "__main__":
    main(*sys.argv[1:])
