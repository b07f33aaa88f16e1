"""The first tier beside Scrapy, on one local site and one core, and its cost as the frontier grows.

Both read every page and note its pictures, with delays off. Neither fetches the pictures. Ours also
writes everything to its database; Scrapy keeps its frontier in memory and stores nothing.
"""

import statistics
from importlib.util import find_spec

from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.programs import crawlers
from protection.devtools.benchmarks.programs.crawl_site import serving

PAGES = 3000
ROUNDS, GROWTH_ROUNDS = 3, 7
SMALL, LARGE = 10_000, 100_000
# Each size is measured over this many known addresses on either side of it.
WINDOW = 7000


def run(options: Options) -> list[Comparison]:
    return _beside_scrapy(options) + _as_it_grows(options)


def _beside_scrapy(options: Options) -> list[Comparison]:
    if not find_spec("scrapy"):
        options.progress("Scrapy is not installed, so there is no baseline. Install the `benchmark` extra.")
        return []
    rates: dict[str, list[dict[str, float]]] = {"protection": [], "scrapy": []}
    with serving(PAGES) as url:
        for turn in range(ROUNDS if options.full else 1):
            for name, results in rates.items():
                options.progress(f"Round {turn + 1}: {name}")
                result = subprocesses.measure(crawlers.__name__, name, url)
                if (result["pages"], result["pictures"]) != (PAGES, PAGES * crawlers.PICTURES_A_PAGE):
                    raise RuntimeError(f"{name} did not read the whole site: {result}")
                results.append(result)
    comparisons = []
    for clock, unit in (("seconds", "pages/s"), ("cpu", "pages/CPU s")):
        ours, theirs = (statistics.median(PAGES / run[clock] for run in runs) for runs in rates.values())
        comparisons.append(
            Comparison("Crawl: pages", unit, ours, theirs, "Scrapy", f"{PAGES:,} pages, one core")
        )
    return comparisons


def _around(known: int, samples: list[dict[str, float]]) -> tuple[float, float]:
    """Pages a CPU second, and megabytes."""
    first, *_, last = (sample for sample in samples if abs(sample["known"] - known) <= WINDOW)
    return (last["pages"] - first["pages"]) / (last["cpu"] - first["cpu"]), last["memory"] / 1e6


def _as_it_grows(options: Options) -> list[Comparison]:
    """The two sizes are met some time apart, so one round also shows changes in the machine's speed."""
    rounds = []
    for turn in range(GROWTH_ROUNDS if options.full else 1):
        options.progress(f"Round {turn + 1}: crawling until {LARGE:,} addresses are known")
        with serving(10 * LARGE) as url:
            samples = subprocesses.measure(crawlers.__name__, "growth", url, str(LARGE + WINDOW))["samples"]
        rounds.append((*_around(SMALL, samples), *_around(LARGE, samples)))
    small_rate, small_memory, rate, memory = map(statistics.median, zip(*rounds, strict=True))
    each = ", ".join(f"{large / small:.2f}" for small, _, large, _ in rounds)
    name, baseline = f"Crawl at {LARGE:,} known addresses", f"at {SMALL:,}"
    return [
        Comparison(f"{name}: speed", "pages/CPU s", rate, small_rate, baseline, f"by round: {each}"),
        Comparison(f"{name}: memory", "MB", memory, small_memory, baseline, "lower is better"),
    ]
