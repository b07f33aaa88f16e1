"""The time and the queries of each main page, in a busy installation and in one ten times as large."""

from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options

CASES = 200
CANDIDATES_A_CASE = 50
GROWTH = 10


def run(options: Options) -> list[Comparison]:
    options.progress(
        f"Filling {CASES * GROWTH:,} cases with {CASES * GROWTH * CANDIDATES_A_CASE:,} candidates"
    )
    pages = subprocesses.measure(
        f"{__package__}.programs.pages_run", CANDIDATES_A_CASE, CASES, CASES * GROWTH
    )
    return [
        Comparison(
            f"Page at {CASES * GROWTH:,} cases: {name}",
            "CPU ms",
            large["ms"],
            small["ms"],
            f"at {CASES} cases",
            f"{large['queries']} queries against {small['queries']}",
        )
        for name, (small, large) in pages.items()
    ]
