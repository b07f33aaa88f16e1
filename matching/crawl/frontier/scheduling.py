"""What is due, and in which order."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Case, F, QuerySet, Value, When
from django.utils import timezone

from matching.crawl.extraction import MediaKind
from matching.crawl.frontier.bulk import insert_all
from matching.crawl.models import Census, Host, Media, Page, Source
from matching.crawl.scope import host_of
from protection.core.chunking import chunks
from protection.jobs import dispatch
from protection.jobs.models import Leased, Priority

HOSTS = "crawl.hosts"
PASSES = "crawl.passes"
BROWSER = "crawl.browser"
RENDERS = "crawl.renders"
SWEEPS = "crawl.sweeps"
PAGE_SWEEPS = "crawl.page_sweeps"
CENSUS = "crawl.census"
START_SWEEPS = "crawl.start_sweeps"
IMAGES = "scan.images"
VIDEOS = "scan.videos"
LOCATIONS = "scan.locations"
TEXTS = "scan.texts"

URGENT = int(Priority.URGENT)
# The latest posts, searched again for an urgent client.
PRESSING = 50
NEW = int(Priority.NORMAL)
# The sweep's files, once they have been patient.
STALE = 150
REVISIT = int(Priority.BACKGROUND)
# Behind second looks, since those are where new posts show up.
SWEEP = 250
PRIORITIES = (URGENT, PRESSING, NEW, STALE, REVISIT, SWEEP)
# A large site always has second looks due. The sweep queues ten minutes' work, so it gets a quarter there.
SWEEP_PATIENCE = timedelta(minutes=30)

# After a passing fault. Whatever still fails is tried again in the next pass.
RETRY_SECONDS = (1, 4, 60, 1800)
MAX_ATTEMPTS = len(RETRY_SECONDS) + 1
# Work that is this close counts as pending, so that "nothing left to do" is not said too early.
SOON = timedelta(seconds=5)
# So does a host that waits for its turn, unless it asked for a longer rest than any crawl delay.
LONGEST_PENDING_WAIT = timedelta(seconds=62)


def rank(row: Leased, now: datetime) -> int:
    overdue = row.priority == SWEEP and row.due_at is not None and row.due_at < now - SWEEP_PATIENCE
    return STALE if overdue else row.priority


def pages_of(host_id: int) -> QuerySet[Page]:
    rows = Page.objects.filter(
        host=host_id, tier=Page.Tier.HTTP, priority__in=PRIORITIES, due_at__isnull=False
    )
    return rows.exclude(source__in=idle_sources())


def media_of(host_id: int, kind: MediaKind) -> QuerySet[Media]:
    rows = Media.objects.filter(host=host_id, stage=Media.Stage.FETCH, kind=kind, priority__in=PRIORITIES)
    return rows.filter(due_at__isnull=False).exclude(source__in=idle_sources())


def idle_sources() -> QuerySet[Source]:
    # Excluding these, instead of joining the active ones, keeps the planner on the host's index.
    return Source.objects.filter(state=Source.State.PAUSED)


def next_work(host_id: int) -> datetime | None:
    """When the host next has something to fetch."""
    now = timezone.now()
    earliest: list[datetime | None] = []
    for rows in (pages_of(host_id), *(media_of(host_id, kind) for kind in MediaKind)):
        if rows.filter(due_at__lte=now).exists():
            return now
        earliest += rows.order_by("due_at").values_list("due_at", flat=True)[:1]
    return min(filter(None, earliest), default=None)


def wake_hosts(host_ids: Iterable[int]) -> None:
    """Call it under `frontier_lock`, after making some of these hosts' rows due."""
    for chunk in chunks(set(host_ids)):
        now = timezone.now()
        resting = When(not_before__gt=now + LONGEST_PENDING_WAIT, then="not_before")
        Host.objects.filter(pk__in=chunk).update(due_at=Case(resting, default=Value(now)))
        dispatch.wake(HOSTS)


def recount(source_ids: Iterable[UUID] | None = None) -> None:
    """Has the census of these sources, or of all, taken again."""
    rows = Census.objects.filter(changed=False)
    rows = rows if source_ids is None else rows.filter(source__in=set(source_ids))
    rows.update(changed=True, due_at=F("not_before"))


def host_ids(names: Iterable[str]) -> dict[str, int]:
    """Call it under `frontier_lock`."""
    known: dict[str, int] = {}
    for chunk in chunks(set(names)):
        known |= dict(Host.objects.filter(name__in=chunk).values_list("name", "pk"))
        made = Host.objects.bulk_create(Host(name=name, due_at=None) for name in chunk if name not in known)
        known |= {host.name: host.pk for host in made}
    return known


def add(like: Page | Media, names: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Adds rows that are due now. Each is an address, then the values of the named columns."""
    if not rows:
        return
    hosts = host_ids(host_of(row[0]) for row in rows)
    insert_all(like, ("host_id", "url", *names), [(hosts[host_of(row[0])], *row) for row in rows])
    wake_hosts(hosts.values())


def retry(row: Leased, code: str) -> bool:
    """Sets a row's next try after a passing fault, in memory. False if it has had them all."""
    if code in ("timeout", "too_slow"):
        # Each of these holds a connection for long, so the quick tries are left out.
        row.attempts = max(row.attempts, 3)
    if row.attempts >= MAX_ATTEMPTS:
        return False
    row.due_at, row.lease = timezone.now() + timedelta(seconds=RETRY_SECONDS[max(row.attempts, 1) - 1]), None
    return True
