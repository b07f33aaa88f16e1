"""Works on one leased batch. This is the body of the only Celery task."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from protection.core import buckets, logs
from protection.jobs import dispatch, faults, heartbeat, meters
from protection.jobs.flow_control import current_gear
from protection.jobs.models import Lease, Queue
from protection.jobs.streams import Batch, LeaseLost, Stream, registry

logger = logging.getLogger(__name__)

DISK_FULL = "disk_full"
S3_DOWN = "s3_down"
# These are no fault of the rows, which wait this long and use up no attempt.
WAITS = {DISK_FULL: timedelta(seconds=30), S3_DOWN: timedelta(seconds=5)}


@transaction.atomic
def _start(stream: Stream[Any], lease: UUID) -> Batch[Any] | None:
    """None if the message came twice, or after its lease had gone."""
    now = timezone.now()
    waiting = Lease.objects.filter(pk=lease, started_at=None)
    if not waiting.update(started_at=now, expires_at=now + dispatch.LEASE_TIME):
        return None
    # Counted before the work, because a row that kills its worker gets no chance to count it after.
    stream.leased(lease).update(attempts=F("attempts") + 1)
    rows = list(stream.rows().filter(lease=lease).order_by(*stream.order))
    batch = Batch(stream, lease, [row for row in rows if row.attempts <= stream.max_attempts])
    batch.retry([row for row in rows if row.attempts > stream.max_attempts], "worker_lost")
    return batch


def _end(batch: Batch[Any], reason: str) -> None:
    with suppress(LeaseLost), batch.commit() as unsettled:
        if reason in WAITS:
            meters.ERRORS.add(batch.stream.name, reason)
            batch.defer(unsettled, timezone.now() + WAITS[reason])
        else:
            batch.retry(unsettled, reason)
        batch.stream.leased(batch.lease).update(lease=None)
        Lease.objects.filter(pk=batch.lease).delete()


def _reason(failure: Exception | None) -> str:
    if failure is None:
        return "unsettled"
    if isinstance(failure, buckets.BucketUnavailable):
        return S3_DOWN
    return DISK_FULL if faults.is_disk_full(failure) else type(failure).__name__


def _work(batch: Batch[Any]) -> Exception | None:
    try:
        if batch.rows:
            batch.stream.work(batch)
    except LeaseLost:
        logger.warning("The batch lost its lease")
        batch.put_back.update(row.pk for row in batch.rows)
    except Exception as error:
        logger.exception("The batch failed")
        return error
    return None


def _count(batch: Batch[Any], seconds: float) -> None:
    stage = batch.stream.name
    meters.LATENCY.observe(seconds, stage)
    meters.PUT_BACK.add(stage, amount=len(batch.put_back))
    meters.DONE.add(stage, amount=sum(row.pk not in batch.put_back for row in batch.rows))


def run(name: str, lease: UUID) -> Exception | None:
    """Returns the error that the work raised, if any. The ledger has already dealt with it."""
    stream = registry[name]
    batch = _start(stream, lease)
    if batch is None:
        return None
    began = time.monotonic()
    with (
        logs.about(stage=name, batch=lease),
        heartbeat.keeping(lease, stream.time_limit, partial(_end, batch, "timed_out")),
    ):
        dispatch.dispatch(name)
        failure = _work(batch)
        _end(batch, _reason(failure))
    _count(batch, seconds := time.monotonic() - began)
    dispatch.dispatch(name)
    if stream.queue is Queue.VIDEO:
        current_gear.rest_after_video(seconds)
    return failure
