"""One timed crawl, by whichever checkout is on the path. So it imports nothing of the project by name."""

import json
import os
import shutil
import sys
import time
from importlib import import_module
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import psutil

SPARED_POLLS = 50


def _processor_seconds() -> tuple[float, float]:
    """Of the server, and of the processes that it started."""
    server = psutil.Process()
    own = server.cpu_times()
    running = sum(sum(child.cpu_times()[:2]) for child in server.children(recursive=True))
    return own.user + own.system, running + own.children_user + own.children_system


def main(module: str, folder: str, origin: str, size: str, drawn: str) -> None:
    program: Any = import_module(module)
    files = [path.read_bytes() for path in sorted(Path(folder).iterdir())]
    bench = program.Bench(files, origin, drawn=drawn == "1")
    results = program.engine.analyser().analyse_images(files[:6])
    bench.enrol([next(result.faces[0].vector for result in results if result.faces)])
    # Untimed: it starts every process and thread.
    bench.search(len(files))
    # Asking every stream ten times a second would be a twentieth of what is measured.
    streams, goal = program.streams, len(files) + int(size)
    polls = count()
    program.streams = SimpleNamespace(
        pending_count=lambda: (
            (next(polls) % SPARED_POLLS and program.handoff.analysed_count() < goal)
            or streams.pending_count()
        )
    )
    began, before = time.perf_counter(), _processor_seconds()
    bench.search(int(size))
    seconds = time.perf_counter() - began
    server, children = (now - then for now, then in zip(_processor_seconds(), before, strict=True))
    program.engine.close()
    shutil.rmtree(program.settings.SCRATCH_DIR, ignore_errors=True)
    print(json.dumps({"seconds": seconds, "server": server, "children": children}), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
