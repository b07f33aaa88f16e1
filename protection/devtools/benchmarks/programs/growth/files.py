"""What changes and pages cost beside many known files, and what a long watch list does."""

import os
from collections.abc import Iterator
from typing import Any

from matching import engine
from matching.vision.models import store
from protection.devtools.benchmarks.harness import databases, subprocesses
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.databases import DatabaseServer
from protection.devtools.benchmarks.harness.known_files import SEED

SIZES = "10000,1000000"
FULL_HASHES = 10_000_000
WATCHED = 20_000
PAGES = {"source": "Source page", "case": "Case page", "client": "Client's page"}


def _sizes() -> list[int]:
    chosen = (os.environ.get("PROTECTION_BENCHMARK_FILES") or SIZES).split(",")
    if not all(each.isdecimal() and int(each) > SEED and not int(each) % SEED for each in chosen):
        raise CannotRun(f"PROTECTION_BENCHMARK_FILES must list multiples of {SEED}, each above that.")
    return [int(each) for each in chosen]


def _changes(seen: dict[str, Any], few: dict[str, Any], where: str) -> Iterator[Comparison]:
    for name, change, expected, reason in (
        ("confirmed", "one confirmation", seen["hits"], "the copies"),
        ("crops", "it, on the first day, for crops", seen["budget"], "the budget"),
        ("look-back", "a new client, look-back on", seen["hits"], "the client's"),
        ("resumed", "pausing and resuming", seen["arrivals"], "arrived meanwhile"),
        ("stricter", "a stricter setting", 0, "none"),
    ):
        note = f"{seen[name]['seconds']:.1f} s until all was done"
        yield Comparison(
            f"Fetched after {change}, {where}", "files", seen[name]["fetched"], expected, reason, note
        )
    for name, change in (("confirmed", "a confirmation"), ("sweep", "a new client, look-back off")):
        note = "the longest of all the transactions that it sets off"
        lock, seconds = seen[name]["lock"], seen[name]["seconds"]
        yield Comparison(f"Write lock of {change}, {where}", "s", lock, seconds, "all of it", note)
    for page, title in PAGES.items():
        yield Comparison(
            f"{title}, {where}", "ms", seen["pages"][page], few["pages"][page], f"at {SEED:,} files"
        )


def _on(server: DatabaseServer, options: Options) -> Iterator[Comparison]:
    sizes = _sizes()
    few = subprocesses.measure(f"{__package__}.files_run", SEED, on=server)
    for size in sizes:
        options.progress(f"Making changes beside {size:,} files, on {server.name}")
        seen = subprocesses.measure(f"{__package__}.files_run", size, on=server)
        yield from _changes(seen, few, f"{size:,} files, {server.name}")

    size = FULL_HASHES if options.full else max(sizes)
    options.progress(f"Searching {size:,} stored hashes, on {server.name}")
    search, reading = subprocesses.measure(f"{__package__}.hashes_run", size, on=server)
    yield Comparison(f"Hash search, {size:,} files, {server.name}", "s", search, reading, "reading them")

    size = min(WATCHED, max(sizes))
    options.progress(f"Watching {size:,} pictures, on {server.name}")
    seen = subprocesses.measure(f"{__package__}.watch_list_run", size, on=server)
    name = f"Watch list of {size:,}, {server.name}"
    for change in ("added", "removed"):
        yield Comparison(f"{name}: one {change}", "s", seen[change], seen["read"], "reading it all")
    yield Comparison(f"{name}: peak memory", "MB", seen["peak"], seen["stored"], "as stored", "whole process")


def comparisons(options: Options) -> list[Comparison]:
    store.ensure_models(engine.vision_config())
    return [row for server in databases.servers() for row in _on(server, options)]
