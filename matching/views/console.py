"""The review console: one candidate at a time, with the next already in the page."""

from collections.abc import Iterable
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, reswap, retarget

from cases.hooks import ToDo
from matching.models import Candidate, CandidateState, Decision
from matching.models.candidates import TO_LOOK_AT
from matching.review import batches, decisions, exposure, follow_up, queue, viewing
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
        "view": follow_up.lacking_view(decided)
        if isinstance(decided := outcome.get("decided"), Candidate)
        else None,
        **outcome,
    }
    return render(request, "matching/deck.html" if request.htmx else "matching/review.html", context)


@allow(*REVIEWERS)
@require_safe
def review(request: StaffRequest) -> HttpResponse:
    position = sent(Position(request.GET))
    decided = None
    # An empty deck reloads itself, and must not lose the offer to undo.
    if position["decided"]:
        own = Q(decided_by=request.user) | Q(state=CandidateState.MINOR)
        decided = Candidate.objects.visible_to(request.user).filter(own, pk=position["decided"]).first()
    return _deck(request, position["case"], position["following"], decided=decided)


@allow(*REVIEWERS)
@require_safe
def waiting(request: StaffRequest) -> HttpResponse:
    context = {
        "waiting": queue.count(request.user, *TO_LOOK_AT),
        "reposts": queue.count(request.user, CandidateState.REPOSTED),
        "on_sheets": queue.count_on_sheets(request.user),
        "most": ToDo.COUNT_UP_TO,
    }
    return render(request, "matching/waiting.html", context)


def _to_its_page(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    url = reverse("matching:candidate", args=[candidate_id])
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def _is_live_console(request: StaffRequest) -> bool:
    return bool(request.htmx) and "console" in request.POST


@allow(*REVIEWERS)
@require_POST
def decide(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    verdict = sent(Verdict(request.POST))
    candidate, case_id = candidate_for(request.user, candidate_id), verdict["case"]
    try:
        decided = decisions.decide(candidate, Decision(verdict["decision"]), actor=request.user)
    except Refused as refusal:
        if not _is_live_console(request):
            raise
        return _deck(request, case_id, verdict["following"], refusal=refusal.detail)
    if _is_live_console(request):
        return _deck(request, case_id, verdict["following"], decided=decided)
    if "console" in request.POST:
        return redirect(reverse("matching:review", query={"decided": decided.pk, "case": case_id or ""}))
    messages.success(request, decided.get_state_display())
    return _to_its_page(request, candidate_id)


def ask_before_undoing(
    request: StaffRequest, losses: list[batches.UndoLoss], carried: Iterable[str], back: str
) -> HttpResponse:
    """Evidence goes only by an action whose own page said so beforehand."""
    context = {
        "losses": losses,
        "findings": sum(loss.findings for loss in losses),
        "carried": [(name, value) for name in carried for value in request.POST.getlist(name)],
        "back": back,
    }
    if not request.htmx:
        return render(request, "matching/undo.html", context)
    dialog = render(request, "matching/undo_dialog.html", context)
    return reswap(retarget(dialog, "#question"), "innerHTML")


@allow(*REVIEWERS)
@require_POST
def undo(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    wanted, candidate = sent(Undoing(request.POST)), candidate_for(request.user, candidate_id)
    case_id = wanted["case"]
    decisions.refuse_if_stopped(candidate)
    if "destroy_evidence" not in request.POST and (losses := batches.evidence_at_stake([candidate])):
        back = reverse("matching:candidate", args=[candidate_id])
        return ask_before_undoing(request, losses, ("console", "case", "decided_at"), back)
    if "console" in request.POST:
        queue.keep([candidate_id], request.user)
    undone = decisions.undo(candidate, actor=request.user, decided_at=wanted["decided_at"])
    if "console" not in request.POST:
        messages.success(request, _("The decision was undone."))
        return _to_its_page(request, candidate_id)
    if not request.htmx:
        return redirect(reverse("matching:review", query={"following": candidate_id, "case": case_id or ""}))
    held = queue.claimed_by_another(undone, request.user)
    return _deck(request, case_id, candidate_id, undone=True, held=held)


@allow(*REVIEWERS)
@require_POST
def reveal(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    clarity = viewing.Clarity(sent(Reveal(request.POST))["clarity"])
    candidate = candidate_for(request.user, candidate_id)
    context: dict[str, object] = {"to_client": "to_client" in request.POST}
    try:
        context["picture"] = data_uri(viewing.reveal(candidate, clarity, actor=request.user))
    except Refused as refusal:
        context["refusal"] = refusal.detail
    template = "matching/revealed.html" if request.htmx else "matching/revealed_page.html"
    return repeatable(render(request, template, context))
