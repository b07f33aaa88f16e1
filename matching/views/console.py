"""The review console: one candidate at a time, with the next already in the page."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from cases.hooks import ToDo
from matching import hooks
from matching.models import Candidate, CandidateState, Decision
from matching.models.candidates import TO_LOOK_AT
from matching.review import decisions, exposure, queue, viewing
from matching.views.cards import REVIEWERS, candidate_for, cards
from protection.core.refusals import Refused
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.downloads import data_uri
from protection.web.forms import sent
from protection.web.submissions import repeatable


class Position(forms.Form):
    """Where in the queue the page is."""

    case = forms.UUIDField(required=False)
    following = forms.UUIDField(required=False)
    decided = forms.UUIDField(required=False)


class Verdict(Position):
    decision = forms.ChoiceField(choices=Decision.choices)


class Undoing(Position):
    decided_at = forms.DateTimeField(required=False)


class Reveal(forms.Form):
    clarity = forms.ChoiceField(choices=viewing.Clarity.choices)


def _deck(request: StaffRequest, case_id: UUID | None, first: UUID | None, **outcome: object) -> HttpResponse:
    chosen = queue.claim_next(request.user, 2, case_id=case_id, first=first)
    context = {
        "cards": cards(chosen, request.user),
        "case_id": case_id or "",
        "minutes": exposure.note_activity(request.user) if chosen else 0,
        **outcome,
    }
    return render(request, "matching/deck.html" if request.htmx else "matching/review.html", context)


@allow(*REVIEWERS)
@require_safe
def review(request: StaffRequest) -> HttpResponse:
    position = sent(Position(request.GET))
    # An empty deck reloads itself, and must not lose the offer to undo.
    decided = Candidate.objects.visible_to(request.user).filter(pk=position["decided"]).first()
    return _deck(request, position["case"], position["following"], decided=decided)


@allow(*REVIEWERS)
@require_safe
def waiting(request: StaffRequest) -> HttpResponse:
    context = {
        "waiting": queue.count(request.user, *TO_LOOK_AT),
        "reposts": queue.count(request.user, CandidateState.REPOSTED),
        "most": ToDo.COUNT_UP_TO,
    }
    return render(request, "matching/waiting.html", context)


@allow(*REVIEWERS)
@require_POST
def decide(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    verdict = sent(Verdict(request.POST))
    candidate = candidate_for(request.user, candidate_id)
    try:
        decided = decisions.decide(candidate, Decision(verdict["decision"]), actor=request.user)
    except Refused as refusal:
        if not request.htmx:
            raise
        return _deck(request, verdict["case"], verdict["following"], refusal=refusal.detail)
    if request.htmx:
        return _deck(request, verdict["case"], verdict["following"], decided=decided)
    messages.success(request, decided.get_state_display())
    return (
        redirect("matching:review")
        if "console" in request.POST
        else redirect("matching:candidate", decided.pk)
    )


@allow(*REVIEWERS)
@require_POST
def undo(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    wanted, candidate = sent(Undoing(request.POST)), candidate_for(request.user, candidate_id)
    case_id, opened = wanted["case"], decisions.confirmed_last(candidate)
    decisions.refuse_if_stopped(candidate)
    if "destroy_evidence" not in request.POST and (
        captures := sum(hooks.evidence_of_places(candidate.case, opened))
    ):
        carried = {
            name: request.POST[name] for name in ("console", "case", "decided_at") if name in request.POST
        }
        context = {"candidate": candidate, "findings": len(opened), "captures": captures, "carried": carried}
        return render(request, "matching/undo.html", context)
    decisions.undo(candidate, actor=request.user, decided_at=wanted["decided_at"])
    if "console" not in request.POST:
        return redirect("matching:candidate", candidate_id)
    return redirect(reverse("matching:review", query={"following": candidate_id, "case": case_id or ""}))


@allow(*REVIEWERS)
@require_POST
def reveal(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    clarity = viewing.Clarity(sent(Reveal(request.POST))["clarity"])
    candidate = candidate_for(request.user, candidate_id)
    try:
        shown = {"picture": data_uri(viewing.reveal(candidate, clarity, actor=request.user))}
    except Refused as refusal:
        shown = {"refusal": refusal.detail}
    template = "matching/revealed.html" if request.htmx else "matching/revealed_page.html"
    return repeatable(render(request, template, shown))
