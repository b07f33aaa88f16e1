"""Leases due rows and sends each batch to its queue."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from protection.jobs.flow_control import current_gear
from protection.jobs.models import Lease
from protection.jobs.streams import Stream, registry

logger = logging.getLogger(__name__)

# How long a lost message or a dead worker holds its rows back. Living workers renew.
LEASE_TIME = timedelta(seconds=settings.LEASE_SECONDS)
# A worker that starts a batch sends the next, so one waiting batch feeds any number of workers,
# and urgent work is never behind more than that one.
BATCHES_AHEAD = 1

Sender = Callable[[Stream[Any], UUID], None]
_sender: Sender | None = None


def connect(sender: Sender | None) -> None:
    """A process with no sender, such as a one-off command, leaves its rows to the scheduler."""
    global _sender
    _sender = sender


def take(stream: Stream[Any]) -> Lease | None:
    """Leases the next batch, if there is one."""
    if not stream.ready():
        return None
    due = stream.narrow(stream.pending().filter(lease=None))
    if not due.exists():  # spares SQLite's one write lock
        return None
    size = current_gear.batch_size(stream)
    with transaction.atomic():
        ordered = due.select_for_update(skip_locked=True, of=("self",)).order_by(*stream.order)
        found = list(ordered.values_list("pk", "attempts")[:size])
        if not found:
            return None
        # A row that has failed before goes alone, so that one bad row cannot sink a batch twice.
        chosen = [found[0][0]] if found[0][1] else [pk for pk, attempts in found if not attempts]
        lease = Lease.objects.create(stream=stream.name, expires_at=timezone.now() + LEASE_TIME)
        due.model._default_manager.filter(pk__in=chosen).update(lease=lease.pk)
        return lease


def dispatch(name: str) -> None:
    """Never raises: whatever is not sent now is sent by a later sweep."""
    stream, send = registry.get(name), _sender
    if send is None or stream is None:
        return
    try:
        if Lease.objects.filter(stream=name, started_at=None).count() < BATCHES_AHEAD and (
            lease := take(stream)
        ):
            send(stream, lease.pk)
    except Exception:
        logger.exception("Could not dispatch %s", name)


def wake(name: str) -> None:
    """Call it in the transaction that makes rows due, so that they need not wait for the next sweep."""
    transaction.on_commit(partial(dispatch, name))


def release(leases: QuerySet[Lease]) -> None:
    """Frees the rows of these leases. A worker that still has one can no longer commit."""
    if not leases.exists():
        return
    with transaction.atomic():
        for lease in leases.select_for_update(skip_locked=True):
            if stream := registry.get(lease.stream):
                stream.leased(lease.pk).update(lease=None)
            lease.delete()


def sweep() -> None:
    """Sends again whatever is due or has expired, so that a lost broker or worker loses no work."""
    release(Lease.objects.filter(expires_at__lt=timezone.now()))
    for name in list(registry):
        dispatch(name)
