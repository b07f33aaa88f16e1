"""Importing an office's ledger: its speed beside "Add addresses", and the portal's pages meanwhile."""

from protection.devtools.benchmarks.harness import databases, subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options

ROWS_A_CLIENT = 50
FULL_CLIENTS = 2000
QUICK_CLIENTS = 100


def run(options: Options) -> list[Comparison]:
    clients = FULL_CLIENTS if options.full else QUICK_CLIENTS
    rows, found = clients * ROWS_A_CLIENT, []
    for server in databases.servers():
        options.progress(f"Importing {clients:,} clients with {rows:,} rows, on {server.name}")
        result = subprocesses.measure(f"{__package__}.programs.ledger_run", clients, ROWS_A_CLIENT, on=server)
        note = (
            f"preview {result['preview']:.0f} s, job {result['job']:.0f} s, "
            f"longest write lock {result['lock']:.2f} s, {result['megabytes']:.0f} MB at most"
        )
        speed = rows / (result["preview"] + result["job"])
        name = f"Ledger of {rows:,} rows, {server.name}"
        found.append(
            Comparison(name, "rows/s", speed, result["plain"], "addresses alone, into one case", note)
        )
        for phase, pages in result["pages"].items():
            found += [
                Comparison(
                    f"{name}: {page} during the {phase}",
                    "ms",
                    timing["median"],
                    result["idle"][page]["median"],
                    "idle, afterwards",
                    f"slowest of {timing['views']}: {timing['slowest']:.0f} ms",
                )
                for page, timing in pages.items()
            ]
    return found
