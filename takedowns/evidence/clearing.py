"""Destroys more evidence than one transaction should delete. It is out of reach at once; a job follows."""

from datetime import timedelta

from django.db import connection
from django.db.models import QuerySet

from cases.access import Anyone, changed
from cases.casework import long_actions
from cases.models import Case, ConsentKind, LongActionKind
from protection.jobs import ledger
from protection.jobs.models import Queue
from takedowns.checks import schedule
from takedowns.evidence import captures
from takedowns.evidence.captures import Cause
from takedowns.models import Capture

JOB = "takedowns.clear_evidence"
ROWS_A_STEP = 200
_KIND = LongActionKind.EVIDENCE


def destroy(case: Case, doomed: QuerySet[Capture], *, cause: Cause, actor: Anyone) -> None:
    """`captures.destroy`, for any number of one case's."""
    if case.legal_hold:
        return
    if doomed[: ROWS_A_STEP + 1].count() <= ROWS_A_STEP:
        captures.destroy(doomed, cause=cause, actor=actor)
        return
    # The sort ends the reading before the first mark is written. Otherwise PostgreSQL rereads the new marks
    # for every capture.
    select, values = doomed.order_by("at").values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO takedowns_destroyedcapture (capture_id) {select}", values)
        count = cursor.rowcount
    long_actions.add(case, _KIND, count)
    ledger.enqueue(JOB)
    changed("evidence.destroyed", case, actor, cause=cause, captures=count)


def _clear_some(case: Case) -> bool:
    """False once none is left."""
    destroyed = Capture._base_manager.filter(case=case, destroyed__isnull=False).order_by()
    rows = [] if case.is_erased else list(destroyed.only("case", "finding", "files")[:ROWS_A_STEP])
    if not rows:
        long_actions.end(case, _KIND)
        return False
    captures.delete(rows)
    long_actions.advance(case, _KIND, len(rows))
    if case.is_working and case.has_consent(ConsentKind.EVIDENCE):
        findings = case.findings.standing().filter(pk__in={row.finding_id for row in rows})
        schedule.check_soon(findings.defer("memory"))
    return True


# It also repeats, so that discarding its dead letter cannot leave the files for good.
@ledger.handler(JOB, Queue.CASEWORK, every=timedelta(hours=1))
def clear(run: ledger.Run) -> None:
    steps = long_actions.Steps(run.step)
    for case in Case.objects.filter(long_actions__kind=_KIND):
        has_more = True
        while has_more:
            with steps.holding(case) as held:
                has_more = _clear_some(held)
