"""A person's decision on a candidate, and undoing it."""

from collections.abc import Iterable

from django.db import transaction
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import minors
from cases.access import changed, locked_for_review
from cases.models import Case
from matching import enrolment, hooks, pictures
from matching.crawl import handoff
from matching.models import Candidate, CandidateState, ClientAnswer, Decision, Location, LocationState
from matching.models.candidates import DECIDED, UNDECIDED
from matching.vision.copies.videos import frames_from_bytes
from protection.jobs import ledger
from protection.refusals import Conflict, Forbidden
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import files
from protection.web import live

State = CandidateState
# No hash list needs more of a video to tell whether it is still served.
MAX_FINDING_FRAMES = 600


def locked(candidate: Candidate, actor: Staff) -> Candidate:
    """A fresh copy. The lock is the case's, which every change to a candidate takes."""
    case = locked_for_review(candidate.case, actor)
    fresh = case.candidates.filter(pk=candidate.pk).first()
    if fresh is None:
        raise Http404
    return fresh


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
        # Possible in any state of the case and of the candidate. The stop's hook changes the candidate.
        minors.stop(candidate.case, media_urls(candidate), actor=actor)
        candidate.refresh_from_db()
    else:
        _check_may_decide(candidate, decision)
        _apply(candidate, decision, actor)
    announce("candidate.decided", candidate, actor, decision=decision)
    return candidate


@transaction.atomic
def decide_many(candidates: Iterable[Candidate], decision: Decision, *, actor: Staff) -> int:
    """Passes over any that a colleague has decided meanwhile. Returns how many were decided."""
    chosen = list(candidates)
    # Every case first, and in one order, because the audit log's lock comes after them all.
    list(
        Case.objects.filter(pk__in={row.case_id for row in chosen})
        .order_by("pk")
        .select_for_update(no_key=True)
    )
    waiting = Candidate.objects.filter(pk__in=[row.pk for row in chosen], state__in=UNDECIDED)
    return len([decide(candidate, decision, actor=actor) for candidate in waiting.select_related("case")])


def media_urls(candidate: Candidate) -> set[str]:
    return {location.media_url for location in candidate.locations.all()}


def _check_may_decide(candidate: Candidate, decision: Decision) -> None:
    if not candidate.case.is_working:
        raise candidate.case.wrong_state()
    if candidate.state not in UNDECIDED:
        raise Conflict("already_decided", _("This candidate has already been decided."))
    if decision == Decision.NOT_CLIENT and _has_confirmed_places(candidate):
        detail = _("This picture was confirmed before. If that was a mistake, undo that decision.")
        raise Conflict("already_confirmed", detail)


def _has_confirmed_places(candidate: Candidate) -> bool:
    return candidate.locations.filter(state=LocationState.CONFIRMED).exists()


def _apply(candidate: Candidate, decision: Decision, actor: Staff) -> None:
    new = candidate.locations.filter(state=LocationState.NEW)
    if decision == Decision.UNSURE:
        candidate.state = State.UNSURE
    elif decision == Decision.REMOVE:
        _confirm(candidate, list(new), actor)
        new.update(state=LocationState.CONFIRMED)
    else:
        new.update(state=LocationState.DISMISSED)
        if _has_confirmed_places(candidate):
            candidate.state = State.CONFIRMED
        else:
            candidate.state = State.LEFT if decision == Decision.LEAVE else State.REJECTED
            if not candidate.case.legal_hold:
                pictures.discard(candidate)
    candidate.decided_by, candidate.decided_at = actor, timezone.now()
    candidate.claimed_by = candidate.claimed_until = None
    candidate.save()


def _confirm(candidate: Candidate, locations: list[Location], actor: Staff) -> None:
    if candidate.state != State.REPOSTED or candidate.decided_at:
        # The copy of a watched picture is not watched as well: each addition makes all media stale.
        ledger.enqueue("matching.watch", case_id=candidate.case_id, candidate_id=candidate.pk)
    candidate.state = State.CONFIRMED
    frames = frames_from_bytes(candidate.frames)
    fingerprints = [
        frame.fingerprint.to_bytes() for frame in frames[:: len(frames) // MAX_FINDING_FRAMES + 1]
    ]
    said_so = ClientAnswer.objects.filter(candidate=candidate, is_me=True).exists()
    confirmations = [
        hooks.Confirmation(candidate.pk, location.page_url, location.media_url, fingerprints, said_so)
        for location in locations
    ]
    hooks.confirmed(candidate.case, confirmations, actor)


@transaction.atomic
def undo(candidate: Candidate, *, actor: Staff) -> Candidate:
    """Returns the candidate to review. Findings are retracted; discarded pictures are fetched again."""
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
    if _has_confirmed_places(candidate):
        hooks.unconfirmed(case, candidate.pk, actor)
        stop_searching_with(candidate)
    reopen(candidate)
    announce("candidate.undone", candidate, actor)
    return candidate


def stop_searching_with(candidate: Candidate) -> None:
    """Takes back what confirming it added to the search. The caller saves the candidate."""
    if photo := candidate.promoted_to:
        files.delete(candidate.case_id, photo.file)
        candidate.promoted_to = None
        photo.delete()
    candidate.case.watched.filter(origin=candidate.pk).delete()
    enrolment.sync(candidate.case)


def reopen(candidate: Candidate) -> None:
    candidate.locations.update(state=LocationState.NEW)
    candidate.state, candidate.decided_by, candidate.decided_at = State.OPEN, None, None
    candidate.save()
    if not candidate.picture_file:
        handoff.refetch(urls=media_urls(candidate), urgent=True)
