"""The embedded workers and scheduler in a process of their own, for the pipeline benchmark."""

import shutil
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import count, cycle, islice
from pathlib import Path

import django
import numpy as np
import psutil

django.setup()

from django.conf import settings
from django.db import transaction

from matching import engine
from matching.crawl import handoff
from matching.crawl.sources import approvals
from matching.models import Candidate
from matching.search import calibrations, enrolment
from matching.vision.results import Analysis, Vector
from protection.devtools.benchmarks.harness import population, subprocesses
from protection.devtools.demo import setup
from protection.devtools.demo.drawn_people import DRAWN_CALIBRATION
from protection.jobs import streams
from protection.runtime import embedded, installation
from protection.staff.roles import Role

ROUNDS = 2
ENGINE_BATCH = 90
POLL_SECONDS = 0.1


def _megabytes() -> float:
    """Shared libraries count once."""
    server, total = psutil.Process(), 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    for file in settings.SCRATCH_DIR.rglob("*"):
        with suppress(OSError):
            total += file.stat().st_size
    return total / 1024**2


class Bench:
    def __init__(self, files: list[bytes], origin: str, *, drawn: bool) -> None:
        self.files, self.origin, self.runs = files, origin, count()
        installation.prepare()
        setup.confine_to(origin)
        self.team = setup.make_team()
        enrolment.adopt_model(engine.analyser().models.model_id)
        if drawn and not settings.EMBEDDER_MANIFEST:
            calibrations.adopt(DRAWN_CALIBRATION.read_bytes(), actor=self.team[Role.ADMIN])
        embedded.start_workers()

    def enrol(self, vectors: Iterable[Vector]) -> None:
        for vector in vectors:
            with transaction.atomic():
                population.client(self.team[Role.CASEWORKER], self.team[Role.SUPERVISOR], vector)

    def search(self, total: int, *, watch_memory: bool = False) -> list[float]:
        supervisor, before, memory = self.team[Role.SUPERVISOR], handoff.analysed_count(), []
        url = f"{self.origin}/{next(self.runs)}/{total}/page/0.html"
        terms = approvals.Terms(requests_per_second=1000, within_path=True)
        source, _ = approvals.add(url, "Benchmark", actor=supervisor, terms=terms)
        while streams.pending_count():
            time.sleep(1 if watch_memory else POLL_SECONDS)
            memory += [_megabytes()] if watch_memory else []
        if (searched := handoff.analysed_count() - before) != total or not Candidate.objects.exists():
            raise RuntimeError(f"The server searched {searched} of {total} pictures, or found nobody.")
        # Otherwise new clients would have its pictures searched again.
        approvals.pause(source, actor=supervisor)
        return memory

    def rates(self, size: int) -> dict[str, float]:
        """The two take turns, so that other load on the machine falls on both alike."""
        alone = served = 0.0
        for _ in range(ROUNDS):
            began, files = time.perf_counter(), islice(cycle(self.files), size)
            while batch := list(islice(files, ENGINE_BATCH)):
                engine.analyser().analyse_images(batch)
            between = time.perf_counter()
            self.search(size)
            alone, served = alone + between - began, served + time.perf_counter() - between
        return {"engine": ROUNDS * size / alone, "server": ROUNDS * size / served}


def main(folder: str, origin: str, *numbers: str) -> None:
    size, clients, long_run, drawn = map(int, numbers)
    files = [path.read_bytes() for path in sorted(Path(folder).iterdir())]
    bench = Bench(files, origin, drawn=bool(drawn))
    results = engine.analyser().analyse_images(files)
    face = next(result.faces[0] for result in results if isinstance(result, Analysis) and result.faces)
    bench.enrol([face.vector])
    one = bench.rates(size)
    bench.enrol(np.random.default_rng(0).standard_normal((clients - 1, len(face.vector)), np.float32))
    many = bench.rates(size)
    memory = bench.search(long_run, watch_memory=True)
    engine.close()
    shutil.rmtree(settings.SCRATCH_DIR, ignore_errors=True)
    subprocesses.answer({"one": one, "many": many, "memory": memory})


if __name__ == "__main__":
    main(*sys.argv[1:])
