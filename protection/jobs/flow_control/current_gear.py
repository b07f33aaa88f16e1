"""The gear that is engaged. The scheduler writes it to the database, and every worker reads it there."""

import time
from typing import Any

from django.utils import timezone

from protection.jobs.flow_control.controller import Gear
from protection.jobs.models import CurrentGear, Queue
from protection.jobs.streams import Stream

FRESH_SECONDS = 1.0

_known = Gear.STEADY
_fresh_until = 0.0


def current() -> Gear:
    global _known, _fresh_until
    if time.monotonic() >= _fresh_until:
        _known = Gear.named(CurrentGear.objects.values_list("gear", flat=True).first())
        _fresh_until = time.monotonic() + FRESH_SECONDS
    return _known


def engage(gear: Gear) -> None:
    """Also notes that a scheduler is running."""
    global _fresh_until
    CurrentGear.objects.update_or_create(pk=1, defaults={"gear": gear.code, "confirmed_at": timezone.now()})
    _fresh_until = 0.0


def may_fetch() -> bool:
    return current().fetches > 0


def batch_size(stream: Stream[Any]) -> int:
    if stream.queue is not Queue.IMAGE or stream.batch_size == 1:
        return stream.batch_size
    return max(1, round(stream.batch_size * current().batch))


def rest_after_video(worked_seconds: float) -> None:
    """Leaves the processor or GPU to pictures, until video has had no more than its share of the time."""
    began = time.monotonic()
    while (left := worked_seconds * (1 / current().video_share - 1) - (time.monotonic() - began)) > 0:
        time.sleep(min(left, FRESH_SECONDS))
