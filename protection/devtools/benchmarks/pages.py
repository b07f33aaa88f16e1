"""The time and the queries of each main page: at ten times the size, or beside an earlier checkout."""

from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options

CASES = 200
CANDIDATES_A_CASE = 50
GROWTH = 10


def run(options: Options) -> list[Comparison]:
    program, most = f"{__package__}.programs.pages_run", CASES * GROWTH
    options.progress(f"Filling {most:,} cases with {most * CANDIDATES_A_CASE:,} candidates")
    if options.against:
        # The earlier checkout fills the database, because only the later one can open the other's.
        ours = subprocesses.THIS_CHECKOUT
        pages = subprocesses.measure(program, CANDIDATES_A_CASE, [most], ours, checkout=options.against)
    else:
        pages = subprocesses.measure(program, CANDIDATES_A_CASE, [CASES, most], "")
    return [
        Comparison(
            f"Page at {most:,} cases: {name}",
            "CPU ms",
            measured["ms"],
            baseline["ms"],
            str(options.against or f"at {CASES} cases"),
            f"{measured['queries']} queries against {baseline['queries']}",
        )
        for name, (baseline, measured) in pages.items()
    ]
