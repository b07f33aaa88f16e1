"""Works on one leased batch. This is the body of the only Celery task."""

import logging
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from protection.jobs import dispatch, heartbeat
from protection.jobs.models import Lease
from protection.jobs.streams import Batch, LeaseLost, Stream, registry

logger = logging.getLogger(__name__)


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
        batch.retry(unsettled, reason)
        batch.stream.leased(batch.lease).update(lease=None)
        Lease.objects.filter(pk=batch.lease).delete()


def run(name: str, lease: UUID) -> Exception | None:
    """Returns the error that the work raised, if any. The ledger has already dealt with it."""
    stream = registry[name]
    batch = _start(stream, lease)
    if batch is None:
        return None
    failure: Exception | None = None
    with heartbeat.keeping(lease, stream.time_limit):
        dispatch.dispatch(name)
        try:
            if batch.rows:
                stream.work(batch)
        except LeaseLost:
            logger.warning("Batch %s of %s lost its lease", lease, name)
        except Exception as error:
            logger.exception("Batch %s of %s failed", lease, name)
            failure = error
        _end(batch, type(failure).__name__ if failure else "unsettled")
    dispatch.dispatch(name)
    return failure
