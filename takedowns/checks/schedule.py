"""When each finding is checked next."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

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
# So many findings on one site are checked at once. The rest follow one by one, lest the site block us.
AT_ONCE = 20
PACE = timedelta(seconds=3)


def next_check(finding: Finding, now: datetime) -> datetime:
    usual = now + next(interval for quiet, interval in INTERVALS if now - finding.last_activity_at < quiet)
    if finding.removed_at and not finding.verified_at and now < finding.removed_at + SECOND_CHECK_AFTER:
        return finding.removed_at + SECOND_CHECK_AFTER
    return usual


def spread(findings: Iterable[Finding], start: datetime) -> None:
    """Sets when each is due, in memory."""
    ahead: Counter[str] = Counter()
    for finding in findings:
        ahead[finding.site_key] += 1
        finding.due_at = start + PACE * max(0, ahead[finding.site_key] - AT_ONCE)


def check_soon(findings: Iterable[Finding], *, after: timedelta = timedelta()) -> None:
    """Never puts off a check that is due sooner."""
    rows, now = list(findings), timezone.now()
    before = [finding.due_at for finding in rows]
    spread(rows, now + after)
    moved = [row for row, due in zip(rows, before, strict=True) if not due or (row.due_at or now) < due]
    Finding.objects.bulk_update(moved, ["due_at"], batch_size=500)
    dispatch.wake(STREAM)


def check_now(finding: Finding) -> None:
    """A check that is running sees the new time when it ends, and starts again."""
    finding.change(due_at=timezone.now(), priority=Priority.URGENT)
    dispatch.wake(STREAM)
