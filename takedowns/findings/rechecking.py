"""The stream of checks: each due finding is fetched, judged and given its next time."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from cases.access import changed
from cases.models import Case, ConsentKind
from matching.interface import may_list, watch
from protection.audit.chain import Actor
from protection.jobs import streams
from protection.jobs.models import Priority, Queue
from protection.web import live
from takedowns.checks import schedule, states
from takedowns.checks.verdict import Examination, Verdict
from takedowns.evidence import captures
from takedowns.findings import occurrences, picking
from takedowns.models import Finding, Reason, State
from takedowns.models.memory import Memory
from takedowns.notices import escalation


def _examine(finding: Finding, *, to_watch: bool) -> Verdict:
    wanted = finding.wants_capture or finding.removed_at is not None
    return Examination(
        finding.page_url,
        finding.media_url,
        Memory.load(finding.memory),
        seen=finding.last_seen_at is not None,
        whole=to_watch or (wanted and finding.case.has_consent(ConsentKind.EVIDENCE)),
        original=partial(captures.original, finding),
    ).verdict()


def _record(case: Case, finding: Finding, verdict: Verdict) -> None:
    before = finding.state
    back = states.record(finding, verdict.state, verdict.reason, seen=bool(verdict.sighting))
    capture = None
    if verdict.sighting and (finding.wants_capture or back) and case.has_consent(ConsentKind.EVIDENCE):
        capture = captures.capture(finding, verdict.sighting)
    if back:
        escalation.came_back(finding)
    if capture:
        captures.note_custody("evidence.captured", capture, Actor.SYSTEM)
    if finding.state != before:
        changed("finding.state_changed", case, Actor.SYSTEM, finding, state=finding.state)
    live.publish("findings", case.pk)


def _work(batch: streams.Batch[Finding]) -> None:
    (examined,) = batch.rows
    verdict = watched = None
    if examined.case.is_working and examined.is_standing:
        to_watch = examined.wants_watch and may_list(examined.case)
        verdict = _examine(examined, to_watch=to_watch)
        watched = picking.describe(examined, verdict.sighting[-1]) if to_watch and verdict.sighting else None
    with transaction.atomic():
        # The case is locked before the finding, in the order that every action of staff takes.
        case = examined.case.locked()
        with batch.commit() as held:
            if not held:
                return
            finding = Finding.objects.get(pk=examined.pk)
            if not case.is_working or not finding.is_standing:
                batch.finish(held)
            elif verdict is None or (finding.due_at, finding.media_key) != (
                examined.due_at,
                examined.media_key,
            ):
                batch.finish(held, due_at=timezone.now())  # asked for again meanwhile, so this look is stale
            else:
                merged = verdict.memory.knowing(Memory.load(finding.memory).opened())
                finding.change(memory=merged.dump())
                if occurrences.catch_checked(finding, verdict.sighting):
                    batch.finish(held)
                    return
                if watched and may_list(case):
                    watch(case, [watched])
                    finding.change(wants_watch=False)
                _record(case, finding, verdict)
                due_at = schedule.next_check(finding, timezone.now())
                batch.finish(held, due_at=due_at, priority=Priority.BACKGROUND)


def _give_up(finding: Finding, _failure: str) -> None:
    finding.refresh_from_db()
    states.record(finding, State.UNKNOWN, Reason.CHECK_FAILED, seen=False)
    finding.change(due_at=schedule.next_check(finding, timezone.now()))
    live.publish("findings", finding.case_id)


streams.register(
    streams.Stream(
        name=schedule.STREAM,
        queue=Queue.CASEWORK,
        rows=Finding.objects.all,
        work=_work,
        give_up=_give_up,
        max_attempts=3,
    )
)
