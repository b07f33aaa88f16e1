"""Many candidates at once: the list, the grid of faces, and reposts."""

from unicodedata import normalize

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from matching.models import Candidate, CandidateState, Decision, LocationState, MatchKind
from matching.review import decisions, exposure, queue
from matching.search import calibrations
from matching.views.cards import REVIEWERS, cards, hosts, likeness
from protection.staff.signin.access_control import StaffRequest, allow
from protection.vault import keys
from protection.web.paging import page_of_endless

GRID_SIZE = 24
_ANY = [("", gettext_lazy("Any"))]


class Filters(forms.Form):
    reference = forms.CharField(label=gettext_lazy("Case reference"), required=False, max_length=20)
    state = forms.ChoiceField(
        label=gettext_lazy("State"), choices=_ANY + CandidateState.choices, required=False
    )
    kind = forms.ChoiceField(label=gettext_lazy("Found by"), choices=_ANY + MatchKind.choices, required=False)


@allow(*REVIEWERS)
@require_safe
def candidates(request: StaffRequest) -> HttpResponse:
    form = Filters(request.GET)
    rows = Candidate.objects.visible_to(request.user)
    wanted = form.cleaned_data if form.is_valid() else {}
    if wanted.get("reference"):
        rows = rows.filter(case__reference__icontains=normalize("NFKC", wanted["reference"]))
    rows = rows.filter(**{name: wanted[name] for name in ("state", "kind") if wanted.get(name)})
    page = page_of_endless(
        request, rows.select_related("case").prefetch_related("locations").order_by("-found_at")
    )
    keys.preload(row.case_id for row in page)
    calibration = calibrations.on_record()
    shown = [(row, likeness(row, calibration), hosts(row)) for row in page]
    return render(request, "matching/candidates.html", {"form": form, "page": page, "rows": shown})


def _ticked(request: StaffRequest, rows: QuerySet[Candidate]) -> list[Candidate]:
    try:
        return list(rows.filter(pk__in=request.POST.getlist("candidates")))
    except ValidationError:
        raise BadRequest from None


@allow(*REVIEWERS)
def grid(request: StaffRequest) -> HttpResponse:
    if request.method == "POST":
        ticked = _ticked(request, queue.waiting(request.user, CandidateState.OPEN))
        count = decisions.decide_many(ticked, Decision.NOT_CLIENT, actor=request.user)
        messages.success(request, _("Marked as not the client: %(count)d.") % {"count": count})
        return redirect("matching:grid")
    shown = cards(queue.claim_least_likely(request.user, GRID_SIZE), request.user)
    shown.sort(key=lambda card: card.candidate.case.reference)
    minutes = exposure.note_activity(request.user) if shown else 0
    return render(request, "matching/grid.html", {"cards": shown, "minutes": minutes})


@allow(*REVIEWERS)
def reposts(request: StaffRequest) -> HttpResponse:
    waiting = queue.waiting(request.user, CandidateState.REPOSTED)
    if request.method == "POST":
        decision = Decision.REMOVE if request.POST.get("decision") == Decision.REMOVE else Decision.LEAVE
        count = decisions.decide_many(_ticked(request, waiting), decision, actor=request.user)
        messages.success(request, _("Decided: %(count)d.") % {"count": count})
        return redirect("matching:reposts")
    page = page_of_endless(request, waiting.select_related("case", "answer").prefetch_related("locations"))
    keys.preload(row.case_id for row in page)
    rows = [(row, hosts(row, LocationState.NEW), _was_left(row)) for row in page]
    return render(request, "matching/reposts.html", {"page": page, "rows": rows})


def _was_left(candidate: Candidate) -> bool:
    states = {location.state for location in candidate.locations.all()}
    return LocationState.DISMISSED in states and LocationState.CONFIRMED not in states
