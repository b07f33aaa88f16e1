"""Moves each source's cursor over its pages, and queues a few minutes' worth of those whose text is owed."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Page, PageSweep, Source, TextDemand
from matching.crawl.sweep import cursor
from protection.jobs import dispatch
from protection.jobs.streams import Batch

# The end of a visit sends a waiting cursor on. This is for when no visit comes.
LONGEST_WAIT = timedelta(hours=1)


def of_active_sources() -> QuerySet[PageSweep]:
    return PageSweep.objects.exclude(source__in=scheduling.idle_sources())


def unfinished() -> set[UUID]:
    """The sources that have pages which were not read for every term yet."""
    return set(PageSweep.objects.exclude(due_at=None).values_list("source", flat=True))


def ask(source_ids: Iterable[UUID], after: timedelta = timedelta()) -> None:
    """For one more round. Call it under `frontier_lock`."""
    ids, due_at = set(source_ids), timezone.now() + after
    PageSweep.objects.bulk_create([PageSweep(source_id=pk, due_at=None) for pk in ids], ignore_conflicts=True)
    sweeps = PageSweep.objects.filter(source__in=ids)
    sweeps.filter(Q(again_at=None) | Q(again_at__gt=due_at)).update(again_at=due_at)
    sweeps.filter(Q(due_at=None) | Q(due_at__gt=due_at), position=None).update(due_at=due_at)
    dispatch.wake(scheduling.PAGE_SWEEPS)


def _has_queue(source_id: UUID) -> bool:
    due = Page.objects.filter(source=source_id, due_at__lte=timezone.now())
    return due.filter(priority=scheduling.SWEEP, tier=Page.Tier.HTTP).exists()


def go_on(source_ids: Iterable[UUID]) -> None:
    """Call it under `frontier_lock`, at the end of a visit."""
    now = timezone.now()
    waiting = PageSweep.objects.filter(source__in=list(source_ids), position__isnull=False, due_at__gt=now)
    if ready := [pk for pk, source_id in waiting.values_list("pk", "source") if not _has_queue(source_id)]:
        PageSweep.objects.filter(pk__in=ready).update(due_at=now)
        dispatch.wake(scheduling.PAGE_SWEEPS)


def give_up(sweep: PageSweep, _reason: str) -> None:
    PageSweep.objects.filter(pk=sweep.pk).update(due_at=timezone.now() + LONGEST_WAIT)


def _stride(source: Source, after: int | None) -> tuple[list[int], int | None]:
    """The next pages to read again, and the key that it reached. That is None at the end of the round."""
    if not (generation := TextDemand.current()):
        return [], None
    ahead = Page.objects.filter(source=source).order_by("key")
    ahead = ahead if after is None else ahead.filter(key__gt=after)
    edge = next(iter(ahead.values_list("key", flat=True)[cursor.WINDOW : cursor.WINDOW + 1]), None)
    owed = (ahead if edge is None else ahead.filter(key__lte=edge)).filter(
        Q(text_generation=None) | Q(text_generation__lt=generation),
        Q(problem="") | Q(digest__isnull=False),
        role=Page.Role.PAGE,
        fetched_at__isnull=False,
        due_at=None,
    )
    keys = dict(owed.values_list("pk", "key")[: cursor.stride_at(source.requests_per_second)])
    return list(keys), max(keys.values(), default=edge)


def step(batch: Batch[PageSweep]) -> None:
    (sweep,) = batch.rows
    own = PageSweep.objects.filter(pk=sweep.pk)
    if sweep.position is None:
        with frontier_lock(), batch.commit():
            own.update(again_at=None)
    is_early = sweep.position is not None and _has_queue(sweep.source_id)
    ids, position = ([], sweep.position) if is_early else _stride(sweep.source, sweep.position)
    with frontier_lock(), batch.commit() as held:
        if not held:
            return
        now, pages = timezone.now(), Page.objects.filter(pk__in=ids)
        pages.filter(due_at=None).update(due_at=now, priority=scheduling.SWEEP)
        scheduling.wake_hosts(pages.values_list("host", flat=True))
        due_at = own.get().again_at if position is None else now + LONGEST_WAIT * _has_queue(sweep.source_id)
        batch.finish(held, due_at=due_at, position=position)
