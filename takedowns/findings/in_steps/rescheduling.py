"""Brings the checks of a case's findings into line with its state and urgency.

Each step asks the case afresh, and each change starts from the beginning, so any order of changes ends right.
No check is made for a case whose work has stopped, whether or not its finding has been reached here.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Q

from cases.casework import long_actions
from cases.models import Case, ConsentKind, LongActionKind
from protection.jobs import ledger
from protection.jobs.models import Queue
from takedowns.checks import schedule
from takedowns.models import Finding

JOB = "takedowns.reschedule"
ROWS_A_STEP = 500
_KIND = LongActionKind.CHECKS
_COLUMNS = ("case", "site_key", "due_at", "priority", "wants_capture", "stopped", "retracted_at")


def _after(case: Case, position: Mapping[str, Any]) -> list[Finding]:
    """Site by site, so that one count is enough to keep a site's pace from step to step."""
    rows = case.findings.only(*_COLUMNS).order_by("site_key", "pk")
    if position:
        site = position["site"]
        rows = rows.filter(Q(site_key__gt=site) | Q(pk__gt=position["finding"]), site_key__gte=site)
    return list(rows[:ROWS_A_STEP])


def _rank_anew(case: Case, findings: Sequence[Finding]) -> None:
    others = schedule.USUAL_RANKS if case.urgent else schedule.URGENT_RANKS
    for old, new in zip(others, schedule.ranks_of(case), strict=True):
        if moved := [finding for finding in findings if finding.priority == old]:
            Finding.objects.filter(pk__in=[finding.pk for finding in moved]).update(priority=new)
            for finding in moved:
                finding.priority = new


def _align(case: Case, findings: Sequence[Finding], ahead: Counter[str]) -> None:
    if not case.is_working:
        Finding.objects.filter(pk__in=[finding.pk for finding in findings if finding.due_at]).update(
            due_at=None
        )
        return
    _rank_anew(case, findings)
    may_capture = case.has_consent(ConsentKind.EVIDENCE)
    waiting = [row for row in findings if row.due_at is None or (may_capture and row.wants_capture)]
    schedule.check_soon((row for row in waiting if row.is_standing), ahead=ahead)


def _step(case: Case, position: Mapping[str, Any]) -> dict[str, Any] | None:
    """Gives the next position, unless this was the last step."""
    findings = _after(case, position)
    ahead = Counter({position["site"]: position["ahead"]} if position else {})
    _align(case, findings, ahead)
    if len(findings) < ROWS_A_STEP:
        return None
    last = findings[-1]
    return {"site": last.site_key, "finding": str(last.pk), "ahead": ahead[last.site_key]}


def begin(case: Case) -> None:
    """For a case that the caller holds. One step is all that most cases need."""
    long_actions.end(case, _KIND)
    if position := _step(case, {}):
        long_actions.add(case, _KIND, case.findings.count())
        long_actions.advance(case, _KIND, ROWS_A_STEP, position=position)
        ledger.enqueue(JOB, case_id=case.pk)


@ledger.handler(JOB, Queue.CASEWORK)
def reschedule(run: ledger.Run, case_id: str) -> None:
    case, steps = Case.objects.get(pk=case_id), long_actions.Steps(run.step)
    while True:
        with steps.holding(case) as case:
            if not (action := long_actions.of(case, _KIND).first()):
                return
            if position := _step(case, action.position):
                long_actions.advance(case, _KIND, ROWS_A_STEP, position=position)
            else:
                long_actions.end(case, _KIND)
