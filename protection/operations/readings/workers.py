"""The workers that have been heard from, through the database or within this process."""

import time
from datetime import timedelta

from django.utils import timezone

from protection.jobs.models import CurrentGear, Queue, Worker

# Three reports in a row must be missed.
SILENT_AFTER = timedelta(seconds=60)
ANALYSING = frozenset({Queue.INTERACTIVE, Queue.IMAGE, Queue.VIDEO})
UNUSABLE = "unusable"

# The embedded server is its own worker and scheduler, so it need not write to tell itself that they run.
_own_worker: Worker | None = None
_own_scheduler_at = -float("inf")


def note_own_worker(report: Worker) -> None:
    global _own_worker
    _own_worker = report


def note_own_scheduler() -> None:
    global _own_scheduler_at
    _own_scheduler_at = time.monotonic()


def living() -> list[Worker]:
    since = timezone.now() - SILENT_AFTER
    found = {worker.name: worker for worker in Worker.objects.filter(seen_at__gt=since)}
    if (own := _own_worker) and own.seen_at > since:
        found[own.name] = own
    return [found[name] for name in sorted(found)]


def scheduler_is_running() -> bool:
    if time.monotonic() - _own_scheduler_at < SILENT_AFTER.total_seconds():
        return True
    return CurrentGear.objects.filter(confirmed_at__gt=timezone.now() - SILENT_AFTER).exists()
