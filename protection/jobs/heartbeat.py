"""Renews the leases of the batches that this process is working on, and ends those that take too long."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db import connection
from django.utils import timezone

from protection.jobs.dispatch import LEASE_TIME
from protection.jobs.models import Lease

logger = logging.getLogger(__name__)

# Several renewals may fail in a row before a lease runs out.
RENEW_SECONDS = LEASE_TIME.total_seconds() / 5

_deadlines: dict[UUID, tuple[float, Callable[[], None]]] = {}
_lock = threading.Lock()
_thread: threading.Thread | None = None


def renew() -> None:
    now, kept = time.monotonic(), dict(_deadlines)
    if alive := [lease for lease, (deadline, _end) in kept.items() if deadline > now]:
        Lease.objects.filter(pk__in=alive).update(expires_at=timezone.now() + LEASE_TIME)
    for lease, (deadline, end) in kept.items():
        if deadline <= now:
            _deadlines.pop(lease, None)
            end()


def _beat() -> None:
    while True:
        time.sleep(RENEW_SECONDS)
        try:
            renew()
        except Exception:
            logger.exception("Could not renew leases")
        finally:
            connection.close()


def start() -> None:
    global _thread
    with _lock:
        if _thread is None or not _thread.is_alive():
            _thread = threading.Thread(target=_beat, name="heartbeat", daemon=True)
            _thread.start()


def allow(lease: UUID, time_limit: timedelta) -> None:
    """Gives a batch that is being kept this long from now."""
    if kept := _deadlines.get(lease):
        _deadlines[lease] = time.monotonic() + time_limit.total_seconds(), kept[1]


@contextmanager
def keeping(lease: UUID, time_limit: timedelta, overdue: Callable[[], None]) -> Iterator[None]:
    _deadlines[lease] = time.monotonic() + time_limit.total_seconds(), overdue
    try:
        yield
    finally:
        _deadlines.pop(lease, None)
