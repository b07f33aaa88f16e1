"""Marks all of a source's pages. The first part is done at once, and a job does the rest a part at a time."""

from enum import StrEnum
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Page, Source
from protection.jobs import ledger
from protection.jobs.models import Job

JOB = "crawl.mark_pages"
PART = 2000


class PageMark(StrEnum):
    RESTED = "rested"  # those whose rest is over become due
    ALL = "all"  # all become due
    UNREAD = "unread"  # that they were unchanged is forgotten


def _make_due(pages: QuerySet[Page], source: Source, *, everything: bool) -> None:
    now = timezone.now()
    pages = pages.filter(tier=Page.Tier.HTTP).exclude(role=Page.Role.FILE)
    # New posts show up here first.
    pages.filter(Q(depth=0) | Q(role=Page.Role.LISTING)).update(due_at=now, priority=scheduling.NEW)
    resting = pages.filter(due_at=None)
    resting = resting if everything else resting.filter(next_pass__lte=source.passes)
    resting.update(due_at=now, priority=scheduling.REVISIT)
    if everything:
        pages.filter(due_at__gt=now).update(due_at=now)
    scheduling.wake_hosts(pages.filter(due_at__isnull=False).values_list("host", flat=True))


def _mark_part(source: Source, mark: PageMark, after: int | None) -> int | None:
    """Gives the key after which to go on, if any pages are left."""
    pages = Page.objects.filter(source=source)
    pages = pages if after is None else pages.filter(key__gt=after)
    last = next(iter(pages.order_by("key").values_list("key", flat=True)[PART : PART + 1]), None)
    pages = pages if last is None else pages.filter(key__lte=last)
    if mark is PageMark.UNREAD:
        pages.update(etag="", last_modified="", digest=None, next_pass=0)
    else:
        _make_due(pages, source, everything=mark is PageMark.ALL)
    return last


def mark_all(source: Source, mark: PageMark) -> None:
    """Call it under `frontier_lock`."""
    if (after := _mark_part(source, mark, None)) is not None:
        ledger.enqueue(JOB, source_id=source.pk, mark=mark, after=after)


def go_on(run: ledger.Run, source_id: str, mark: str, after: int) -> None:
    with frontier_lock(), run.commit():
        source = Source.objects.filter(pk=source_id).first()
        if source and (last := _mark_part(source, PageMark(mark), after)) is not None:
            ledger.enqueue(JOB, source_id=source_id, mark=mark, after=last)


def is_under_way(source_id: UUID) -> bool:
    return Job.objects.filter(name=JOB, died_at=None, arguments__source_id=str(source_id)).exists()
