"""Sweeps only the streams that have something coming, and asks which do only when that can have changed."""

from datetime import datetime, timedelta

from django.db import connection
from django.utils import timezone

from protection.jobs import dispatch
from protection.jobs.models import Lease
from protection.jobs.streams import registry

# Also the longest that a row waits if time alone, and not its due date, brings it into a stream.
LOOK_AHEAD = timedelta(seconds=30)


def _database_version() -> object:
    """Differs after any process has committed a write."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA data_version")  # leaves out this connection's own writes
            return cursor.fetchone(), connection.connection.total_changes
        cursor.execute("SELECT pg_current_snapshot()::text")
        return cursor.fetchone()


class Sweeper:
    def __init__(self) -> None:
        self._version: object = None
        self._looked_at = timezone.now()
        self._coming: list[str] = []
        self._has_leases = False

    def sweep(self) -> bool:
        """Does what `dispatch.sweep` does. Says whether anything was written since the last time."""
        version, now = _database_version(), timezone.now()
        changed = version != self._version
        if changed or not self._looked_at <= now < self._looked_at + LOOK_AHEAD:
            self._look_ahead(now + LOOK_AHEAD)
            self._version, self._looked_at = version, now
        if self._has_leases:
            dispatch.release(Lease.objects.filter(expires_at__lt=now))
        for name in self._coming:
            dispatch.dispatch(name)
        return changed

    def _look_ahead(self, until: datetime) -> None:
        self._has_leases = Lease.objects.exists()
        self._coming = [
            name for name, stream in registry.items() if stream.rows().filter(due_at__lte=until).exists()
        ]
