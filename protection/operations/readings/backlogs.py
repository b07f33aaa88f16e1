"""How much waits at each stage, and for how long."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.db.models import Count, Min, Sum
from django.utils import timezone

from matching.crawl.models import Media, Page, PageTexts, Source
from matching.crawl.scratch.items import MAX_WAITING_IMAGES, SHARES, Area
from matching.crawl.visits import traffic_meters
from protection.jobs import streams
from protection.jobs.models import Job
from protection.jobs.streams import Stream

# The frontier may hold millions of rows, so it is not counted for every visitor.
FRONTIER_CACHE_SECONDS = 5


@dataclass(frozen=True)
class Backlog:
    """Rows that are due or being worked on."""

    depth: int
    oldest_seconds: float


def _backlog(depth: int, oldest: datetime | None) -> Backlog:
    return Backlog(depth, max(0, (timezone.now() - oldest).total_seconds()) if oldest else 0)


def of(stream: Stream[Any]) -> Backlog:
    return _backlog(**stream.pending().aggregate(depth=Count("*"), oldest=Min(stream.since)))


def of_all() -> dict[str, Backlog]:
    """By stream. The jobs of every queue are in one table, so one query counts them."""
    due = Job.objects.filter(due_at__lte=timezone.now()).order_by().values_list("queue")
    jobs = {queue: _backlog(*figures) for queue, *figures in due.annotate(Count("pk"), Min("due_at"))}
    return {
        name: jobs.get(stream.queue, Backlog(0, 0)) if name == f"jobs.{stream.queue}" else of(stream)
        for name, stream in streams.registry.items()
    }


def frontier() -> dict[str, int]:
    """Addresses that are due for fetching."""

    def count() -> dict[str, int]:
        paused = Source.objects.filter(state=Source.State.PAUSED)
        due = {"due_at__lte": timezone.now()}
        return {
            traffic_meters.PAGES: Page.objects.filter(**due).exclude(source__in=paused).count(),
            traffic_meters.MEDIA: Media.objects.filter(stage=Media.Stage.FETCH, **due)
            .exclude(source__in=paused)
            .count(),
        }

    return caches["local"].get_or_set("frontier", count, FRONTIER_CACHE_SECONDS) or {}


def scratch_share(area: Area) -> float:
    """How full it is, by the rows that point into it. Listing the store itself would cost far more."""
    stage = Media.Stage.IMAGE if area is Area.IMAGES else Media.Stage.VIDEO
    media = Media.objects.filter(stage=stage, due_at__isnull=False)
    rows = PageTexts.objects.all() if area is Area.TEXTS else media
    found = rows.aggregate(count=Count("*"), size=Sum("size", default=0))
    by_count = found["count"] / MAX_WAITING_IMAGES if area is Area.IMAGES else 0
    return min(1.0, max(by_count, float(found["size"]) / (settings.SCRATCH_BYTES * SHARES[area])))
