"""The stream of checks: each due finding is fetched, judged and given its next time."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.access import changed
from cases.identity import terms
from cases.models import Case, ConsentKind
from matching.interface import NO_BROWSER, Rendered, Watched, may_list, renders, watch
from protection.audit.chain import Actor
from protection.jobs import streams
from protection.jobs.models import Priority, Queue
from protection.web import live
from takedowns.checks import schedule, states
from takedowns.checks.verdict import Examination, Verdict
from takedowns.contacts import search as contact_search
from takedowns.evidence import captures
from takedowns.findings import moves, occurrences, personal_details, picking, turns
from takedowns.findings.own_media import survey
from takedowns.models import Finding, Reason, State
from takedowns.models.memory import Memory
from takedowns.notices.planning import changes

# The reasons of a check that reached the item or its page.
_SEEN = (Reason.SERVED, Reason.MOVED, Reason.FILE_REMAINS, Reason.NO_HASH, Reason.ANSWERS_AGAIN)


def _not_waiting() -> QuerySet[Finding]:
    return Finding.objects.exclude(render_id__in=renders.awaited().values("pk"))


def _was_seen_by_us(finding: Finding) -> bool:
    """What staff saw in their own browser is no proof that our way of asking ever worked."""
    if finding.last_seen_at is None:
        return False
    if finding.from_ledger and finding.removed_at:
        return True  # staff saw it go before we could see it, so a refusal only has to agree with them
    return bool(finding.candidate_id) or finding.checks.filter(by=None, reason__in=_SEEN).exists()


def _rendered(finding: Finding) -> Rendered | None:
    if not renders.is_possible():
        return NO_BROWSER
    return renders.answer(finding.render_id) if finding.render_id else None


@dataclass(frozen=True)
class _Look:
    """All that one check found out, before any of it is written."""

    verdict: Verdict
    # None if the page could not be read.
    shows_details: bool | None
    surveyed: survey.Survey | None
    watched: Watched | None
    # The origin to which the page's host sends its visitors, if it has moved.
    new_origin: str


def _examine(finding: Finding) -> _Look:
    case = finding.case
    to_watch, wanted = (
        finding.wants_watch and may_list(case),
        finding.wants_capture or finding.removed_at is not None,
    )
    examination = Examination(
        finding.relocated(finding.page_url),
        finding.relocated(finding.media_url),
        Memory.load(finding.memory),
        seen=_was_seen_by_us(finding),
        whole=to_watch or (wanted and case.has_consent(ConsentKind.EVIDENCE)),
        original=partial(captures.original, finding),
        looked_at=finding.candidate_id is not None,
        rendered=_rendered(finding),
    )
    verdict, visit, surveyed = examination.verdict(), examination.visit, None
    if survey.applies(verdict):
        surveyed = survey.take(finding, visit)
        verdict = survey.allowing_for(verdict, surveyed)
    if shows_details := personal_details.are_shown(visit, terms.to_mark(case)):
        verdict = personal_details.allowing_for(verdict, visit)
    watched = picking.describe(finding, verdict.sighting[-1]) if to_watch and verdict.sighting else None
    return _Look(
        verdict, shows_details, surveyed, watched, moves.new_origin(visit) if verdict.sighting else ""
    )


def _record(case: Case, finding: Finding, verdict: Verdict) -> None:
    before, memory = finding.state, verdict.memory
    back = states.record(finding, verdict.state, verdict.reason, seen=bool(verdict.sighting))
    if verdict.sighting:
        finding.change(
            page_moved_to=memory.moved_to or None,
            file_moved_to=verdict.file_moved_to or None,
            player_url=next(iter(memory.places), None) if memory.has_hash else None,
        )
    capture = None
    if verdict.sighting and (finding.wants_capture or back) and case.has_consent(ConsentKind.EVIDENCE):
        capture = captures.capture(finding, verdict.sighting)
    changes.follow(finding, changes.Observation(verdict.shown_at, verdict.unsure), back=back)
    contact_search.ask_for(finding)
    if capture:
        captures.note_custody("evidence.captured", capture, Actor.SYSTEM)
    if finding.state != before:
        changed("finding.state_changed", case, Actor.SYSTEM, finding, state=finding.state)
    live.publish("findings", case.pk)


def _work(batch: streams.Batch[Finding]) -> None:
    (examined,) = batch.rows
    look = _examine(examined) if examined.case.is_working and examined.is_standing else None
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
            elif look is None or _asked_of(finding) != _asked_of(examined):
                batch.finish(held, due_at=timezone.now())  # asked for again meanwhile, so this look is stale
            elif _conclude(case, finding, look):
                batch.finish(held, **_next_turn(case, finding))
            else:
                batch.finish(held)


def _asked_of(finding: Finding) -> tuple[object, ...]:
    return finding.due_at, finding.media_key, finding.site_key


def _conclude(case: Case, finding: Finding, look: _Look) -> bool:
    """False if what was seen is part of a stopped item."""
    stored, verdict, watched = Memory.load(finding.memory), look.verdict, look.watched
    finding.change(memory=verdict.memory.knowing(stored.opened()).dump())
    if occurrences.catch_checked(finding, verdict.sighting):
        return False
    if look.surveyed:
        survey.store(finding, look.surveyed)
    if look.shows_details not in (None, finding.shows_details):
        finding.change(shows_details=look.shows_details and bool(terms.to_mark(case)))
    if look.new_origin:
        moves.note(finding, look.new_origin)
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
    ranks = schedule.ranks_of(case)
    return {
        "due_at": schedule.next_check(finding, timezone.now()),
        "priority": ranks.further if finding.shows_details else ranks.routine,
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
