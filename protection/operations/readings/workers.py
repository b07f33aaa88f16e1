"""The workers that have been heard from."""

from datetime import timedelta

from django.utils import timezone

from protection.jobs.models import CurrentGear, Queue, Worker

# Three reports in a row must be missed.
SILENT_AFTER = timedelta(seconds=60)
ANALYSING = frozenset({Queue.INTERACTIVE, Queue.IMAGE, Queue.VIDEO})
UNUSABLE = "unusable"


def living() -> list[Worker]:
    return list(Worker.objects.filter(seen_at__gt=timezone.now() - SILENT_AFTER).order_by("name"))


def scheduler_is_running() -> bool:
    return CurrentGear.objects.filter(confirmed_at__gt=timezone.now() - SILENT_AFTER).exists()
