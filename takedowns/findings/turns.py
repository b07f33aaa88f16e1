"""Whose check is next. Sites take turns, and none holds more than its share of the workers."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, QuerySet
from django.utils import timezone

from protection.jobs.models import Lease, Priority
from takedowns.checks import schedule
from takedowns.models import Finding

# Checks of one site at a time. The second place is kept for what is urgent.
SHARE = 1
URGENT_SHARE = 2
# Up to this many due findings are simply read.
FEW = 200

# Hops along the index from one priority and site to the next, so its cost follows the number of sites.
_DUE_LINES = """
WITH RECURSIVE ranks(priority) AS (
    SELECT (SELECT priority FROM takedowns_finding WHERE due_at IS NOT NULL ORDER BY priority LIMIT 1)
    UNION ALL
    SELECT (
        SELECT f.priority FROM takedowns_finding f
        WHERE f.due_at IS NOT NULL AND f.priority > ranks.priority ORDER BY f.priority LIMIT 1
    ) FROM ranks WHERE ranks.priority IS NOT NULL
), lines(priority, site) AS (
    SELECT priority, CAST('' AS text) FROM ranks WHERE priority IS NOT NULL
    UNION ALL
    SELECT lines.priority, (
        SELECT CAST(f.site_key AS text) FROM takedowns_finding f
        WHERE f.due_at IS NOT NULL AND f.priority = lines.priority AND f.site_key > lines.site
        ORDER BY f.site_key LIMIT 1
    ) FROM lines WHERE lines.site IS NOT NULL
)
SELECT priority, site FROM lines WHERE (
    SELECT f.due_at FROM takedowns_finding f
    WHERE f.due_at IS NOT NULL AND f.priority = lines.priority AND f.site_key = lines.site
    ORDER BY f.due_at LIMIT 1
) <= %s
"""


class _Queued(NamedTuple):
    """The due findings of one priority on one site."""

    priority: int
    site: str

    @property
    def level(self) -> int:
        """Below the first checks, a priority counts only within its site, so that no site is starved."""
        return min(self.priority, Priority.NORMAL + 1)

    @property
    def share(self) -> int:
        return URGENT_SHARE if self.priority < Priority.NORMAL else SHARE


# At each level, the site that this process chose last. Losing it costs nothing but one turn.
_last_site: dict[int, str] = {}


def _all_due(now: datetime) -> list[tuple[int, str]]:
    due = Finding._base_manager.filter(due_at__lte=now).order_by("due_at")
    if len(few := list(due.values_list("priority", "site_key")[: FEW + 1])) <= FEW:
        return few
    with connection.cursor() as cursor:
        cursor.execute(_DUE_LINES, [connection.ops.adapt_datetimefield_value(now)])
        return list(cursor.fetchall())


def _being_checked() -> QuerySet[Finding]:
    leases = Lease.objects.filter(stream=schedule.STREAM).values("pk")
    return Finding._base_manager.filter(lease__isnull=False, lease__in=leases).order_by()


def _in_turn(queued: _Queued) -> tuple[int, bool, str, int]:
    return queued.level, queued.site <= _last_site.get(queued.level, ""), queued.site, queued.priority


def _with_room() -> Iterator[_Queued]:
    if due := set(map(_Queued._make, _all_due(timezone.now()))):
        busy = Counter(_being_checked().values_list("site_key", flat=True))
        yield from sorted((queued for queued in due if busy[queued.site] < queued.share), key=_in_turn)


def next_in_line(due: QuerySet[Finding]) -> QuerySet[Finding]:
    for queued in _with_room():
        # Asked again when the lease is taken, because another thread may be choosing at this moment.
        is_full = Exists(_being_checked().filter(site_key=queued.site)[queued.share - 1 :])
        rows = due.filter(~is_full, priority=queued.priority, site_key=queued.site)
        if rows.order_by("due_at").values_list("due_at").first():
            _last_site[queued.level] = queued.site
            return rows
    return due.none()
