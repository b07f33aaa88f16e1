"""A person's decision on a candidate, and undoing it."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import minors
from cases.access import changed, locked_for_review
from cases.models import Case
from matching import hooks
from matching.crawl import handoff, texts
from matching.models import (
    Candidate,
    CandidateState,
    ClientAnswer,
    Decision,
    Location,
    LocationState,
    MatchKind,
)
from matching.models.candidates import DECIDED, UNDECIDED
from matching.occurrences import Bond, Links
from matching.review import locations, pictures, same_post
from matching.search import enrolment
from matching.stops import gate
from matching.vision.copies.videos import frames_from_bytes
from matching.watchlist import watching
from protection.core.links import without_anchor
from protection.core.refusals import Conflict, Forbidden
from protection.jobs import ledger
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import files
from protection.web import live

State = CandidateState
# No hash list needs more of a video to tell whether it is still served.
MAX_FINDING_FRAMES = 600
_UNDECIDED: dict[str, Any] = {"state": State.OPEN, "by": None, "at": None}


def locked(candidate: Candidate, actor: Staff) -> Candidate:
    """A fresh copy. The lock is the case's, which every change to a candidate takes."""
    case = locked_for_review(candidate.case, actor)
    fresh = case.candidates.filter(pk=candidate.pk).first()
    if fresh is None:
        raise Http404
    return fresh


def lock_cases(case_ids: Iterable[UUID]) -> None:
    """Every case first, and in one order, because the audit log's lock comes after them all."""
    list(Case.objects.filter(pk__in=set(case_ids)).locked())


def refuse_if_stopped(candidate: Candidate) -> None:
    if candidate.state == State.MINOR:
        raise Conflict("minor_stop", _("This item may show a minor, so it cannot be opened or changed."))


def announce(action: str, candidate: Candidate, actor: Staff, **facts: object) -> None:
    live.publish("candidates", candidate.case_id)
    changed(action, candidate.case, actor, candidate, **facts)


@transaction.atomic
def decide(candidate: Candidate, decision: Decision, *, actor: Staff) -> Candidate:
    candidate = locked(candidate, actor)
    refuse_if_stopped(candidate)
    if decision == Decision.MINOR:
        _stop(candidate, actor)
    else:
        _check_may_decide(candidate, decision)
        _apply(candidate, decision, actor)
    announce("candidate.decided", candidate, actor, decision=decision)
    return candidate


@transaction.atomic
def decide_many(candidates: Iterable[Candidate], decision: Decision, *, actor: Staff) -> int:
    """Passes over any that a colleague has decided meanwhile. Returns how many were decided."""
    chosen = list(candidates)
    lock_cases(row.case_id for row in chosen)
    waiting = Candidate.objects.filter(pk__in=[row.pk for row in chosen], state__in=UNDECIDED)
    return len([decide(candidate, decision, actor=actor) for candidate in waiting.select_related("case")])


def _stop(candidate: Candidate, actor: Staff) -> None:
    """Possible in any state of the case and of the candidate. The stop's hook changes the candidate."""
    locations.recall(candidate)
    stop = minors.stop(candidate.case, _item_urls(candidate), actor=actor)
    if not stop.urls:  # no address is known any more, so only the candidate itself leads to the item
        gate.add(stop.pk, Links(rows={candidate.pk: Bond.SAME}))
    candidate.refresh_from_db()


def media_urls(candidate: Candidate) -> set[str]:
    return {location.media_url for location in candidate.locations.all() if location.media_url}


def _item_urls(candidate: Candidate) -> set[str]:
    """Its files or, if it has none, its page."""
    return {row.media_url or row.page_url for row in candidate.locations.all()} - {""}


def _check_may_decide(candidate: Candidate, decision: Decision) -> None:
    if not candidate.case.is_working:
        raise candidate.case.wrong_state()
    if candidate.state not in UNDECIDED:
        raise Conflict("already_decided", _("This candidate has already been decided."))
    if decision == Decision.NOT_CLIENT and has_confirmed_places(candidate):
        detail = _("This picture was confirmed before. If that was a mistake, undo that decision.")
        raise Conflict("already_confirmed", detail)
    if decision == Decision.REMOVE and not _item_urls(candidate):
        detail = _("Its address was forgotten when it was dismissed, and the search has not met it again.")
        raise Conflict("no_location", detail)


def has_confirmed_places(candidate: Candidate) -> bool:
    return candidate.locations.filter(state=LocationState.CONFIRMED).exists()


def _apply(candidate: Candidate, decision: Decision, actor: Staff) -> None:
    by, at = candidate.decided_by_id, candidate.decided_at
    before = {"state": candidate.state, "by": by and str(by), "at": at and at.isoformat()}
    candidate.history = [*candidate.history, before]
    new = candidate.locations.filter(state=LocationState.NEW)
    if decision == Decision.UNSURE:
        candidate.state = State.UNSURE
    elif decision == Decision.REMOVE:
        confirming = list(new.filter(crawl_key=None))
        new.filter(crawl_key=None).update(state=LocationState.CONFIRMED, decision=len(candidate.history))
        _confirm(candidate, confirming, actor)
        return
    else:
        new.update(state=LocationState.DISMISSED, decision=len(candidate.history))
        if has_confirmed_places(candidate):
            candidate.state = State.CONFIRMED
        else:
            candidate.state = State.LEFT if decision == Decision.LEAVE else State.REJECTED
            discard_if_dismissed(candidate)
    _sign(candidate, actor)


def _sign(candidate: Candidate, actor: Staff) -> None:
    candidate.decided_by, candidate.decided_at = actor, timezone.now()
    candidate.claimed_by = candidate.claimed_until = None
    candidate.save()


def discard_if_dismissed(candidate: Candidate) -> None:
    """The caller saves the candidate."""
    if candidate.state in (State.LEFT, State.REJECTED) and not candidate.case.legal_hold:
        pictures.discard(candidate)
        candidate.words = None
        if candidate.state == State.REJECTED:
            locations.forget(candidate)


def _confirm(candidate: Candidate, locations: list[Location], actor: Staff) -> None:
    if candidate.state != State.REPOSTED or candidate.decided_at:
        # The copy of a watched picture is not watched as well: each addition makes all media stale.
        ledger.enqueue("matching.watch", case_id=candidate.case_id, candidate_id=candidate.pk)
    candidate.state = State.CONFIRMED
    _sign(candidate, actor)
    frames = frames_from_bytes(candidate.frames)
    fingerprints = [
        frame.fingerprint.to_bytes() for frame in frames[:: len(frames) // MAX_FINDING_FRAMES + 1]
    ]
    said_so = ClientAnswer.objects.filter(candidate=candidate, is_me=True).exists()
    confirmations = [
        hooks.Confirmation(candidate.pk, location.page_url, location.media_url, fingerprints, said_so)
        for location in locations
    ]
    same_post.ask_for(candidate, locations)
    hooks.confirmed(candidate.case, confirmations, actor)
    candidate.refresh_from_db()  # a finding may have shown it to be part of a stopped item


def _settled_last(candidate: Candidate) -> QuerySet[Location]:
    return candidate.locations.filter(decision__gte=len(candidate.history))


def confirmed_last(candidate: Candidate, along_with: Collection[Candidate] = ()) -> list[tuple[str, str]]:
    """The pages and files that only the latest decision has confirmed, or one undone along with it."""
    rows = _settled_last(candidate).filter(state=LocationState.CONFIRMED)
    others = Location.objects.filter(
        case=candidate.case_id, state=LocationState.CONFIRMED, media_hash__in=rows.values("media_hash")
    ).exclude(candidate__in=[candidate, *along_with])
    return [(row.page_url, row.media_url) for row in rows.exclude(place_hash__in=others.values("place_hash"))]


@transaction.atomic
def undo(candidate: Candidate, *, actor: Staff, decided_at: datetime | None = None) -> Candidate:
    """Takes back the latest decision, and no earlier one. `decided_at` says which one was on the screen.

    The findings that it opened are retracted and their evidence is destroyed. Discarded pictures are
    fetched again.
    """
    candidate = locked(candidate, actor)
    refuse_if_stopped(candidate)
    case = candidate.case
    if not case.is_working:
        raise case.wrong_state()
    if candidate.decided_at is None or candidate.state not in (*DECIDED, State.UNSURE, State.REPOSTED):
        raise Conflict("not_decided", _("This candidate has no decision to undo."))
    own_case = actor.has_role(Role.CASEWORKER) and Case.objects.visible_to(actor).filter(pk=case.pk).exists()
    if candidate.decided_by_id != actor.pk and not own_case:
        raise Forbidden("not_yours", _("Only the person who decided, or the caseworker, can undo this."))
    if decided_at and decided_at != candidate.decided_at:
        raise Conflict("decision_changed", _("This candidate has changed since. Look at it again first."))
    opened, was_confirmed = confirmed_last(candidate), has_confirmed_places(candidate)
    _settled_last(candidate).update(state=LocationState.NEW, decision=0)
    before = candidate.history.pop() if candidate.history else _UNDECIDED
    candidate.state, candidate.decided_by_id = before["state"], before["by"] and UUID(before["by"])
    candidate.decided_at = before["at"] and datetime.fromisoformat(before["at"])
    _back_to_review(candidate, was_confirmed)
    if opened:
        hooks.places_unconfirmed(case, opened, actor)
    if was_confirmed and not has_confirmed_places(candidate):
        hooks.unconfirmed(case, candidate.pk, actor)
    candidate.refresh_from_db()
    announce("candidate.undone", candidate, actor, retracted=bool(opened))
    return candidate


def _back_to_review(candidate: Candidate, was_confirmed: bool) -> None:
    locations.recall(candidate)
    if was_confirmed and not has_confirmed_places(candidate):
        stop_searching_with(candidate)
        if candidate.locations.filter(state=LocationState.RETRACTED).exists():
            start_again(candidate)  # nothing is left of the earlier confirmation either
    candidate.save()
    watching.review_unvouched_reposts(candidate.case)
    same_post.withdraw_unvouched(candidate.case, spare=candidate)
    _fetch_what_was_discarded(candidate)


def _fetch_what_was_discarded(candidate: Candidate) -> None:
    if not candidate.picture_file:
        handoff.refetch(urls=media_urls(candidate), urgent=True)
    if candidate.kind == MatchKind.TERM and not candidate.words:
        texts.read_again({without_anchor(row.page_url) for row in candidate.places})


def start_again(candidate: Candidate) -> None:
    """Somebody must look at it afresh. A place that staff chose to leave stays left."""
    candidate.locations.filter(state=LocationState.RETRACTED).update(state=LocationState.NEW)
    candidate.locations.update(decision=0)
    candidate.state, candidate.history = State.OPEN, []
    candidate.decided_by = candidate.decided_at = None
    candidate.save()
    _fetch_what_was_discarded(candidate)


def stop_searching_with(candidate: Candidate) -> None:
    """Takes back what confirming it added to the search. The caller saves the candidate."""
    if photo := candidate.promoted_to:
        files.delete(candidate.case_id, photo.file)
        candidate.promoted_to = None
        photo.delete()
    candidate.case.watched.filter(origin=candidate.pk).delete()
    enrolment.sync(candidate.case)


def reopen(candidate: Candidate) -> None:
    """Forgets every decision."""
    candidate.locations.update(state=LocationState.NEW)
    start_again(candidate)
