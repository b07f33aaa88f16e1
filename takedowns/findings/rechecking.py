"""The stream of checks: each due finding is fetched, judged and given its next time."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.access import changed
from cases.models import Case, ConsentKind
from matching.interface import NO_BROWSER, Rendered, Watched, may_list, renders, watch
from protection.audit.chain import Actor
from protection.jobs import streams
from protection.jobs.models import Priority, Queue
from protection.web import live
from takedowns.checks import schedule, states
from takedowns.checks.verdict import Examination, Verdict
from takedowns.evidence import captures
from takedowns.findings import occurrences, picking, turns
from takedowns.models import Finding, Reason, State
from takedowns.models.memory import Memory
from takedowns.notices import escalation

# The reasons of a check that reached the item or its page.
_SEEN = (Reason.SERVED, Reason.MOVED, Reason.FILE_REMAINS, Reason.NO_HASH, Reason.ANSWERS_AGAIN)


def _not_waiting() -> QuerySet[Finding]:
    return Finding.objects.exclude(render_id__in=renders.awaited().values("pk"))


def _was_seen_by_us(finding: Finding) -> bool:
    """What staff saw in their own browser is no proof that our way of asking ever worked."""
    if finding.last_seen_at is None:
        return False
    return bool(finding.candidate_id) or finding.checks.filter(by=None, reason__in=_SEEN).exists()


def _rendered(finding: Finding) -> Rendered | None:
    if not renders.is_possible():
        return NO_BROWSER
    return renders.answer(finding.render_id) if finding.render_id else None


def _examine(finding: Finding, *, to_watch: bool) -> Verdict:
    wanted = finding.wants_capture or finding.removed_at is not None
    return Examination(
        finding.page_url,
        finding.media_url,
        Memory.load(finding.memory),
        seen=_was_seen_by_us(finding),
        whole=to_watch or (wanted and finding.case.has_consent(ConsentKind.EVIDENCE)),
        original=partial(captures.original, finding),
        looked_at=finding.candidate_id is not None,
        rendered=_rendered(finding),
    ).verdict()


def _record(case: Case, finding: Finding, verdict: Verdict) -> None:
    before = finding.state
    back = states.record(finding, verdict.state, verdict.reason, seen=bool(verdict.sighting))
    if verdict.sighting:
        finding.change(
            page_moved_to=verdict.memory.moved_to or None, file_moved_to=verdict.file_moved_to or None
        )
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
            renders.forget_one(finding.render_id)
            finding.change(render_id=None)
            if not case.is_working or not finding.is_standing:
                batch.finish(held)
            elif verdict is None or (finding.due_at, finding.media_key) != (
                examined.due_at,
                examined.media_key,
            ):
                batch.finish(held, due_at=timezone.now())  # asked for again meanwhile, so this look is stale
            elif _conclude(case, finding, verdict, watched):
                batch.finish(held, **_next_turn(case, finding))
            else:
                batch.finish(held)


def _conclude(case: Case, finding: Finding, verdict: Verdict, watched: Watched | None) -> bool:
    """False if what was seen is part of a stopped item."""
    stored = Memory.load(finding.memory)
    finding.change(memory=verdict.memory.knowing(stored.opened()).dump())
    if occurrences.catch_checked(finding, verdict.sighting):
        return False
    if watched and may_list(case):
        watch(case, [watched])
        finding.change(wants_watch=False)
    if verdict.to_render:
        finding.change(render_id=renders.ask(verdict.to_render))
    # That it is up is not kept waiting for the browser. Any other verdict could be undone by it.
    is_news = verdict.state is State.LIVE and (finding.checked_at is None or finding.removed_at is not None)
    if not finding.render_id or is_news:
        _record(case, finding, verdict)
    return True


def _next_turn(case: Case, finding: Finding) -> dict[str, Any]:
    if finding.render_id:
        return {"due_at": timezone.now(), "priority": Priority.URGENT}  # before the answer goes stale
    return {
        "due_at": schedule.next_check(finding, timezone.now()),
        "priority": schedule.ranks_of(case).routine,
    }


def _give_up(finding: Finding, _failure: str) -> None:
    finding.refresh_from_db()
    states.record(finding, State.UNKNOWN, Reason.CHECK_FAILED, seen=False)
    routine = schedule.ranks_of(finding.case).routine
    finding.change(due_at=schedule.next_check(finding, timezone.now()), priority=routine)
    live.publish("findings", finding.case_id)


streams.register(
    streams.Stream(
        name=schedule.STREAM,
        queue=Queue.CASEWORK,
        rows=_not_waiting,
        work=_work,
        give_up=_give_up,
        narrow=turns.next_in_line,
        max_attempts=3,
    )
)
