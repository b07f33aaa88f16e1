"""The crawl with 10,000 terms to search for, beside the same crawl with none.

The site is that of `crawl`. No picture is fetched or analysed, so reading pages is all the work there is.
"""

import statistics

from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.programs import crawlers
from protection.devtools.benchmarks.programs.crawl_site import serving

PAGES, TERMS = 3000, 10_000
ROUNDS, FULL_ROUNDS = 1, 5


def run(options: Options) -> list[Comparison]:
    runs: dict[int, list[dict[str, float]]] = {0: [], TERMS: []}
    with serving(PAGES) as url:
        for turn in range(FULL_ROUNDS if options.full else ROUNDS):
            for count, results in runs.items():
                options.progress(f"Round {turn + 1}: {count:,} terms")
                results.append(subprocesses.measure(crawlers.__name__, "terms", url, count))
                if results[-1]["pages"] != PAGES:
                    raise RuntimeError(f"The whole site was not read: {results[-1]}")
    baseline, whole = (statistics.median(PAGES / run["cpu"] for run in each) for each in runs.values())
    crawling = statistics.median(PAGES / (run["cpu"] - run["searching"]) for run in runs[TERMS])
    name, unit = f"Crawl with {TERMS:,} terms", "pages/CPU s"
    return [
        Comparison(f"{name}: its own workers", unit, crawling, baseline, "no terms"),
        Comparison(f"{name}: with the search", unit, whole, baseline, "no terms", "both on one core"),
    ]
