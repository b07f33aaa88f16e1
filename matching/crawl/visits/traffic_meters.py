"""What each fetch adds to the meters."""

from matching.crawl.fetching.results import FetchedPage, FetchResult, Problem
from matching.crawl.models import Media, Page
from protection.jobs import meters

PAGES, MEDIA = "fetch.pages", "fetch.media"


def fetched(row: Page | Media, outcome: FetchResult, seconds: float) -> None:
    stage, result = PAGES if isinstance(row, Page) else MEDIA, outcome.result
    meters.FETCHED.add(amount=outcome.received)
    if isinstance(result, Problem):
        meters.ERRORS.add(stage, result.code)
    elif result:
        meters.DONE.add(stage)
        meters.LATENCY.observe(seconds, stage)
    if isinstance(result, FetchedPage):
        meters.CACHE.add("page", "hit" if result.found is None else "miss")
