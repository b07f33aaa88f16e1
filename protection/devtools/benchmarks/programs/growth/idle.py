"""What `protection serve` costs while it has nothing to do, and how long it takes to start."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matching import engine
from matching.vision.models import store
from protection.devtools.benchmarks.harness import databases, served, subprocesses
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.databases import SQLITE, DatabaseServer
from protection.devtools.benchmarks.harness.subprocesses import THIS_CHECKOUT

# Whole minutes, because the server looks for incidents once in each.
WINDOW_SECONDS, FULL_WINDOW_SECONDS = 60, 240
ROUNDS = 3
CPU_BUDGET, WRITE_BUDGET = 2, 30
DAY = 24 * 3600
OTHER = "the other checkout"


@contextmanager
def _new_installation(on: DatabaseServer) -> Iterator[dict[str, str]]:
    with (
        tempfile.TemporaryDirectory(prefix="protection-practice-") as folder,
        on.empty_database() as database,
    ):
        yield {"PROTECTION_PRACTICE_DIR": folder, "PROTECTION_PRACTICE_DATABASE_URL": database}


def _starts(checkout: Path, on: DatabaseServer) -> list[served.Usage]:
    """The first start, and a restart."""
    starts = []
    with _new_installation(on) as settings:
        for _ in range(2):
            with served.running(checkout, settings) as server:
                starts.append(server.start)
    return starts


def _start_rows(on: DatabaseServer, against: Path | None) -> list[Comparison]:
    """The checkouts take turns, and the best time of each counts."""
    checkouts = [THIS_CHECKOUT, against] if against else [THIS_CHECKOUT]
    rounds = [[_starts(checkout, on) for checkout in checkouts] for _ in range(ROUNDS)]

    def best(checkout: int, start: int) -> served.Usage:
        return min((each[checkout][start] for each in rounds), key=lambda usage: usage.seconds)

    def row(name: str, ours: served.Usage, baseline: served.Usage, baseline_name: str) -> Comparison:
        note = f"until a page is served; {ours.cpu_seconds:.1f} CPU s against {baseline.cpu_seconds:.1f}"
        return Comparison(f"{name}, {on.name}", "s", ours.seconds, baseline.seconds, baseline_name, note)

    if not against:
        return [row("First start", best(0, 0), best(0, 1), "a restart")]
    return [row("First start", best(0, 0), best(1, 0), OTHER), row("Restart", best(0, 1), best(1, 1), OTHER)]


def _day_of_empty_installation(checkout: Path, window: int) -> dict[str, float]:
    with _new_installation(SQLITE) as settings, served.running(checkout, settings) as server:
        time.sleep(served.SETTLE_SECONDS)
        before = server.usage()
        time.sleep(window)
        used = server.usage().since(before)
    return {
        "cpu_seconds": used.cpu_seconds * DAY / used.seconds,
        "written": used.written * DAY / used.seconds,
    }


def _idle_rows(on: DatabaseServer, against: Path | None, window: int) -> list[Comparison]:
    ours = subprocesses.measure(f"{__package__}.idle_run", window, on=on)
    cpu, written, baseline = float(CPU_BUDGET), float(WRITE_BUDGET), "the budget"
    if against:
        theirs = _day_of_empty_installation(against, window)
        cpu, written, baseline = 100 * theirs["cpu_seconds"] / DAY, theirs["written"] / 1e6, f"{OTHER}, empty"
    share, megabytes = 100 * ours["cpu_seconds"] / DAY, ours["written"] / 1e6
    parts = f"{window} s at rest, and each periodic write as often as it comes in a day"
    cpu_note = ours["holds"] + ("" if on is SQLITE else "; without the database server's own time")
    write_note = parts + ("" if on is SQLITE else "; the database server's whole write-ahead log")
    return [
        Comparison(f"Idle server, {on.name}", "% of a core", share, cpu, baseline, cpu_note),
        Comparison(f"Idle writes, {on.name}", "MB a day", megabytes, written, baseline, write_note),
    ]


def comparisons(options: Options) -> list[Comparison]:
    if sys.platform != "linux":
        raise CannotRun("Only Linux counts the bytes that a process writes.")
    store.ensure_models(engine.vision_config())
    rows = []
    for on in databases.servers():
        # The first release cannot be given a practice database.
        against = options.against if on is SQLITE else None
        options.progress(f"Starting a server on {on.name}, and watching it idle")
        rows += _idle_rows(on, against, FULL_WINDOW_SECONDS if options.full else WINDOW_SECONDS)
        rows += _start_rows(on, against)
    return rows
