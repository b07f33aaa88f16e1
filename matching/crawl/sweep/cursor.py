"""Moves each host's cursor over its files, and queues a few minutes' worth of those that a lap needs.

A file that is analysed again is compared with everything that is looked for, so one round serves every lap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cache

from django.conf import settings
from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from matching.crawl.extraction import MediaKind
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Lap, Media, Sweep
from matching.crawl.sweep import laps, needs
from matching.crawl.sweep.needs import FileNeed, Past
from protection.core.chunking import chunks
from protection.jobs import dispatch
from protection.jobs.streams import Batch

# A step looks at this many files, and queues what its host can give in this time, within these bounds.
WINDOW = 20_000
STRIDE_SECONDS, LEAST_STRIDE, LONGEST_STRIDE = 600, 20, 500
# At one request a second this holds a host's new posts back for a quarter of an hour.
HURRIED_A_HOST = 1000

_AT_REST = Q(stage=Media.Stage.ANALYSED)
_QUEUED = Q(stage=Media.Stage.FETCH, priority=scheduling.SWEEP)


@dataclass(frozen=True)
class _Stride:
    ids: list[int]
    reached: int  # every file from here up has been seen


def _searched_sources() -> Q:
    return ~Q(source__in=scheduling.idle_sources())


def ask_all(*, hurry: bool = False) -> None:
    """Asks for one more round on each host that may have work. Call it outside a transaction."""
    open_laps, now = laps.to_sweep(), timezone.now()
    for for_crops in (False, True):
        if (wanted := needs.may_want(open_laps, for_crops=for_crops)) is None:
            continue
        rows = Media.objects.filter(_AT_REST | _QUEUED, wanted, _searched_sources())
        oldest = dict(rows.values_list("host").annotate(Min("analysed_at")))
        for chunk in chunks(oldest):
            with frontier_lock():
                new = [Sweep(host_id=host, for_crops=for_crops, due_at=None) for host in chunk]
                Sweep.objects.bulk_create(new, ignore_conflicts=True)
                sweeps = Sweep.objects.filter(host__in=chunk, for_crops=for_crops)
                sweeps.update(asked=F("asked") + 1)
                if hurry and not for_crops:
                    sweeps.update(hurried=True, due_at=now)
                ripe = [host for host in chunk if not for_crops or oldest[host] + needs.CROP_REST <= now]
                sweeps.filter(host__in=ripe, waits=False).update(due_at=now)
                for sweep in sweeps.filter(due_at=None, waits=False):
                    sweeps.filter(pk=sweep.pk).update(due_at=oldest[sweep.host_id] + needs.CROP_REST)
                dispatch.wake(scheduling.SWEEPS)


def go_on(host_id: int) -> None:
    """Call it under `frontier_lock`, at the end of a visit."""
    waiting = Sweep.objects.filter(host=host_id, waits=True, due_at=None)
    if waiting.exists() and not _has_queue(host_id):
        waiting.update(waits=False, due_at=timezone.now())
        dispatch.wake(scheduling.SWEEPS)


def _has_queue(host_id: int) -> bool:
    due = {"priority": scheduling.SWEEP, "due_at__lte": timezone.now()}
    return any(scheduling.media_of(host_id, kind).filter(**due).exists() for kind in MediaKind)


def give_up(sweep: Sweep, _reason: str) -> None:
    Sweep.objects.filter(pk=sweep.pk).update(due_at=timezone.now() + timedelta(hours=1))


def _find(sweep: Sweep, open_laps: Sequence[Lap], rows: QuerySet[Media], floor: int, most: int) -> _Stride:
    """The next files at or above the id `floor` that these laps need."""
    wanted = needs.may_want(open_laps, for_crops=sweep.for_crops)
    if wanted is None:
        return _Stride([], floor)
    ahead = Media.objects.filter(host=sweep.host_id, pk__lt=sweep.position, pk__gte=floor).order_by("-pk")
    edge = next(iter(ahead.values_list("pk", flat=True)[WINDOW : WINDOW + 1]), floor)
    rows = rows.filter(wanted, _searched_sources(), host=sweep.host_id, pk__lt=sweep.position, pk__gte=edge)
    if sweep.for_crops:
        rows = rows.filter(analysed_at__lte=timezone.now() - needs.CROP_REST)
    # A file that awaits a look-up may need the fetch for other crops all the same.
    sought = (FileNeed.CROPS, FileNeed.LOOK_UP) if sweep.for_crops else (FileNeed.FETCH,)
    is_needed = cache(lambda source_id, past: needs.need(open_laps, past, source_id) in sought)
    ids = []
    for pk, source_id, *past in (
        needs.with_past(rows).order_by("-pk").values_list("pk", "source", *Past._fields)
    ):
        if is_needed(source_id, Past(*past)):
            ids.append(pk)
            if len(ids) == most:
                return _Stride(ids, pk)
    return _Stride(ids, edge)


def _stride_length(host_id: int) -> int:
    newest = Media.objects.filter(host=host_id).order_by("-pk")
    return stride_at(newest.values_list("source__requests_per_second", flat=True).first() or 1)


def stride_at(rate: float) -> int:
    return max(LEAST_STRIDE, min(LONGEST_STRIDE, round(rate * STRIDE_SECONDS)))


def queue(ids: Sequence[int], priority: int = scheduling.SWEEP) -> int:
    """Call it under `frontier_lock`."""
    count = 0
    for chunk in chunks(ids):
        rows = Media.objects.filter(pk__in=chunk)
        count += rows.filter(_AT_REST | _QUEUED).update(
            stage=Media.Stage.FETCH, due_at=timezone.now(), priority=priority
        )
        scheduling.wake_hosts(rows.values_list("host", flat=True).distinct())
    return count


def _tomorrow() -> datetime:
    return timezone.make_aware(datetime.combine(timezone.localdate() + timedelta(days=1), time()))


def _next_round(sweep: Sweep, open_laps: Sequence[Lap]) -> datetime | None:
    """Pictures that were too young for this round are met by a later one."""
    if not sweep.for_crops or (wanted := needs.may_want(open_laps, for_crops=True)) is None:
        return None
    rows = Media.objects.filter(_AT_REST, wanted, _searched_sources(), host=sweep.host_id)
    oldest = rows.aggregate(oldest=Min("analysed_at"))["oldest"]
    return oldest and max(oldest + needs.CROP_REST, _tomorrow())


def _hurry(batch: Batch[Sweep], sweep: Sweep, open_laps: Sequence[Lap]) -> None:
    """An urgent client's search begins with the latest files, wherever the cursor stands."""
    from_the_top = Sweep(host_id=sweep.host_id, for_crops=False)
    urgent = [lap for lap in open_laps if lap.urgent]
    latest = _find(from_the_top, urgent, Media.objects.filter(_AT_REST | _QUEUED), 0, HURRIED_A_HOST)
    with frontier_lock(), batch.commit():
        queue(latest.ids, scheduling.PRESSING)
        Sweep.objects.filter(pk=sweep.pk, asked=sweep.asked).update(hurried=False)


def step(batch: Batch[Sweep]) -> None:
    (sweep,) = batch.rows
    open_laps = laps.to_sweep()
    if sweep.hurried:
        _hurry(batch, sweep, open_laps)
    if sweep.served != sweep.asked:
        sweep.wraps = sweep.position != Sweep.TOP
        sweep.stop_at = sweep.position if sweep.wraps else 0
    if sweep.spent_on != timezone.localdate():
        sweep.spent, sweep.spent_on = 0, timezone.localdate()
    most = _stride_length(sweep.host_id)
    if sweep.for_crops:
        most = min(most, settings.CROP_SWEEP_FILES - sweep.spent)
    ids: list[int] = []
    due_at: datetime | None = _tomorrow()
    if most > 0:
        floor = 0 if sweep.wraps else sweep.stop_at
        stride = _find(sweep, open_laps, Media.objects.filter(_AT_REST), floor, most)
        ids, sweep.position, due_at = stride.ids, stride.reached, timezone.now()
        if stride.reached == floor:
            if not sweep.wraps:
                sweep.stop_at, due_at = 0, _next_round(sweep, open_laps)
            sweep.position, sweep.wraps = Sweep.TOP, False
    _save(batch, sweep, ids, due_at)


def _save(batch: Batch[Sweep], sweep: Sweep, ids: list[int], due_at: datetime | None) -> None:
    with frontier_lock(), batch.commit() as held:
        if not held:
            return
        sweep.spent += queue(ids)
        if Sweep.objects.filter(pk=sweep.pk).exclude(asked=sweep.asked).exists():
            due_at = timezone.now()
        waits = due_at is not None and due_at <= timezone.now() and _has_queue(sweep.host_id)
        hurried = Sweep.objects.filter(pk=sweep.pk, hurried=True).exists()
        moved = {name: getattr(sweep, name) for name in ("position", "stop_at", "wraps", "spent", "spent_on")}
        batch.finish(
            held, due_at=None if waits and not hurried else due_at, waits=waits, served=sweep.asked, **moved
        )
