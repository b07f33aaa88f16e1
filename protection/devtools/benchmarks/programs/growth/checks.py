"""How soon a new case is checked beside an overdue backlog, and what choosing the next check costs."""

from protection.devtools.benchmarks.harness import databases, subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.harness.databases import DatabaseServer

FULL_BACKLOG, QUICK_BACKLOG = 5_000, 500
FULL_SIZES, QUICK_SIZES = (10_000, 1_000_000), (10_000, 50_000)


def _waits(backlog: int, server: DatabaseServer) -> list[Comparison]:
    alone, beside, most = subprocesses.measure(f"{__package__}.checks_run", backlog, on=server)
    return [
        Comparison(
            f"First check beside {backlog:,} overdue on a slow host, {server.name}: {whose}",
            "s",
            wait["seconds"],
            alone[whose]["seconds"],
            "with nothing else due",
            f"{wait['ahead']} of the backlog began before it; at most {most} at a time",
        )
        for whose, wait in beside.items()
    ]


def _choosing(few: int, many: int, server: DatabaseServer) -> Comparison:
    small, large = subprocesses.measure(f"{__package__}.turns_run", few, many, on=server)
    name = f"Choosing the next check among {many:,} findings, {server.name}"
    return Comparison(
        name, "ms", large, small, f"among {few:,}", "half of them overdue on a host that is busy"
    )


def comparisons(options: Options) -> list[Comparison]:
    backlog, sizes = (FULL_BACKLOG, FULL_SIZES) if options.full else (QUICK_BACKLOG, QUICK_SIZES)
    found = []
    for server in databases.servers():
        options.progress(f"Checking new cases beside {backlog:,} overdue findings, on {server.name}")
        found += [*_waits(backlog, server), _choosing(*sizes, server)]
    return found
