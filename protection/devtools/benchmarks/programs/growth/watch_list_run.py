"""Reads a long watch list into memory, then adds one picture to it and takes one away."""

import resource
import sys
import time
from collections.abc import Callable
from uuid import uuid4

import django
import numpy as np

django.setup()

from django.db import transaction

from cases.models import Case
from matching import engine
from matching.search import enrolment, targets
from matching.vision.copies import Keypoints
from matching.vision.copies.keypoints import GREY_SHRINK, MAX_POINTS, WORKING_SIDE
from matching.watchlist import watching
from protection.devtools.benchmarks.harness import known_files, population, subprocesses
from protection.devtools.demo import setup
from protection.runtime import installation
from protection.staff.roles import Role

A_CASE = 100
SIDE = WORKING_SIDE // GREY_SHRINK
_chance = np.random.default_rng(0)


@transaction.atomic
def _watch(case: Case, count: int) -> None:
    """Each picture has as many points as any can."""
    entries = []
    for _ in range(count):
        points = _chance.uniform(0, SIDE - 1, (MAX_POINTS, 2)).astype(np.float32)
        descriptors = _chance.integers(0, 2**64, MAX_POINTS, np.uint64)
        keypoints = Keypoints(points, descriptors, _chance.integers(0, 256, (SIDE, SIDE), np.uint8))
        frames = [(0.0, known_files.random_fingerprint())]
        entries.append(watching.entry(case, frames, is_video=False, origin=uuid4(), keypoints=keypoints))
    watching.add(case, entries)


def _seconds_after(change: Callable[[], object], expected: int) -> float:
    with transaction.atomic():
        change()
    began = time.perf_counter()
    if len(targets.current().keypoints) != expected:
        raise RuntimeError("The watch list in memory is not the stored one.")
    return time.perf_counter() - began


def main(size: int) -> None:
    installation.prepare()
    team, models = setup.make_team(), engine.analyser().models
    enrolment.adopt_model(models.model_id)
    for _ in range(size // A_CASE):
        vector = _chance.standard_normal(models.dimension).astype(np.float32)
        with transaction.atomic():
            case = population.client(
                team[Role.CASEWORKER], team[Role.SUPERVISOR], vector / np.linalg.norm(vector)
            )
        _watch(case, A_CASE)
    origin = case.watched.earliest("added_at").origin
    assert origin
    figures = {
        "read": _seconds_after(targets.forget, size),
        "added": _seconds_after(lambda: _watch(case, 1), size + 1),
        "removed": _seconds_after(lambda: watching.unwatch(case, origin), size),
        "stored": size * len(case.watched.earliest("added_at").keypoints) / 1e6,
    }
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    subprocesses.answer(figures | {"peak": peak / 1e6})


if __name__ == "__main__":
    main(int(sys.argv[1]))
