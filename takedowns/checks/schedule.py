"""When each finding is checked next, and how it ranks among those that are due."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import connection
from django.utils import timezone

from cases.models import Case
from protection.jobs import dispatch
from protection.jobs.models import Priority
from takedowns.models import Finding

STREAM = "takedowns.checks"
SECOND_CHECK_AFTER = timedelta(days=1)
# Until a finding has been quiet for the first time, it is checked at the second interval.
INTERVALS = (
    (timedelta(days=3), timedelta(hours=12)),
    (timedelta(days=14), timedelta(days=1)),
    (timedelta(days=60), timedelta(days=3)),
    (timedelta(days=180), timedelta(days=7)),
    (timedelta.max, timedelta(days=14)),
)
# So many findings on one site are due at once. The rest follow one by one, lest the site block us.
AT_ONCE = 20
PACE = timedelta(seconds=3)


class Ranks(NamedTuple):
    """The priorities of one case's checks. One that a person is waiting for goes before them all."""

    # A batch's first findings on each site, so that a short list is not behind a long one.
    first: int
    further: int
    routine: int


URGENT_RANKS = Ranks(10, 50, 125)
USUAL_RANKS = Ranks(int(Priority.NORMAL), 150, int(Priority.BACKGROUND))


def ranks_of(case: Case) -> Ranks:
    return URGENT_RANKS if case.urgent else USUAL_RANKS


def next_check(finding: Finding, now: datetime) -> datetime:
    usual = now + next(interval for quiet, interval in INTERVALS if now - finding.last_activity_at < quiet)
    if finding.removed_at and not finding.verified_at and now < finding.removed_at + SECOND_CHECK_AFTER:
        return finding.removed_at + SECOND_CHECK_AFTER
    return usual


def _urgent_cases(findings: Sequence[Finding]) -> set[UUID]:
    cases = Case.objects.filter(pk__in={finding.case_id for finding in findings}, urgent=True)
    return set(cases.values_list("pk", flat=True))


def spread(findings: Iterable[Finding], start: datetime, ahead: Counter[str] | None = None) -> None:
    """Sets when each is due and its priority, in memory.

    `ahead` counts each site's findings in the earlier parts of one batch, and is counted on.
    """
    rows, ahead = list(findings), Counter() if ahead is None else ahead
    urgent = _urgent_cases(rows)
    for finding in rows:
        ahead[finding.site_key] += 1
        waits = max(0, ahead[finding.site_key] - AT_ONCE)
        ranks = URGENT_RANKS if finding.case_id in urgent else USUAL_RANKS
        finding.due_at, finding.priority = start + PACE * waits, ranks.further if waits else ranks.first


def _write(findings: Sequence[Finding]) -> None:
    """Plain SQL, because `bulk_update` spends a millisecond a row on building its statement."""
    due_at, pk = Finding._meta.get_field("due_at"), Finding._meta.pk
    values = [
        (
            due_at.get_db_prep_save(row.due_at, connection),
            row.priority,
            pk.get_db_prep_save(row.pk, connection),
        )
        for row in findings
    ]
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE takedowns_finding SET due_at = %s, priority = %s WHERE id = %s", values)


def check_soon(
    findings: Iterable[Finding], *, after: timedelta = timedelta(), ahead: Counter[str] | None = None
) -> None:
    """Never puts off a check that is due sooner."""
    rows = list(findings)
    before = [(finding.due_at, finding.priority) for finding in rows]
    spread(rows, timezone.now() + after, ahead)
    for finding, (due_at, priority) in zip(rows, before, strict=True):
        if due_at and finding.due_at:
            finding.due_at = min(finding.due_at, due_at)
            finding.priority = priority if after else min(finding.priority, priority)
    _write([row for row, was in zip(rows, before, strict=True) if (row.due_at, row.priority) != was])
    dispatch.wake(STREAM)


def check_now(finding: Finding) -> None:
    """A check that is running sees the new time when it ends, and starts again."""
    finding.change(due_at=timezone.now(), priority=Priority.URGENT)
    dispatch.wake(STREAM)
