"""The longest write transaction of each action on a whole case, with many findings and with few."""

from protection.devtools.benchmarks.harness import databases, subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options

FULL_SIZES = (1_000, 20_000)
QUICK_SIZES = (600, 3_000)


def comparisons(options: Options) -> list[Comparison]:
    few, many = FULL_SIZES if options.full else QUICK_SIZES
    found = []
    for server in databases.servers():
        options.progress(f"Working on cases of {few:,} and {many:,} findings, on {server.name}")
        small, large = subprocesses.measure(f"{__package__}.findings_run", few, many, on=server)
        found += [
            Comparison(
                f"Write lock with {many:,} findings, {server.name}: {action}",
                "s",
                timing["longest"],
                small[action]["longest"],
                f"with {few:,}",
                f"{timing['seconds']:.1f} s in all, in {timing['transactions']} transactions",
            )
            for action, timing in large.items()
        ]
    return found
