"""Decides whether a file that could not be analysed is to blame."""

from matching.crawl import handoff
from matching.crawl.handoff import Media
from matching.search.interruptions import is_interruption
from matching.vision.results import Failure
from protection.jobs.streams import Batch


def is_last_attempt(batch: Batch[Media], media: Media) -> bool:
    return media.attempts >= batch.stream.max_attempts


def settle(batch: Batch[Media], media: Media, failure: Failure) -> None:
    """Call it in `batch.commit()`. A file is tried again alone, and counts as unsearched meanwhile."""
    if not is_interruption(failure):
        handoff.mark_failed([media], failure.code)
    elif is_last_attempt(batch, media):
        handoff.mark_failed([media], "breaks_analysis")
    else:
        batch.retry([media], failure.code)
