"""Candidates as rows: all of them, and the reposts."""

from dataclasses import dataclass
from unicodedata import normalize

from django import forms
from django.core.paginator import Page
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from matching.models import Candidate, CandidateState, Decision, LocationState, MatchKind
from matching.models.candidates import UNDECIDED
from matching.review import queue
from matching.search import calibrations
from matching.views import together
from matching.views.cards import REVIEWERS, TONES, hosts, likeness, places_of_visible
from protection.staff.signin.access_control import StaffRequest, allow
from protection.vault import keys
from protection.web.forms import sent
from protection.web.paging import page_of_endless

_ANY = [("", gettext_lazy("Any"))]


class Filters(forms.Form):
    reference = forms.CharField(label=gettext_lazy("Case reference"), required=False, max_length=20)
    state = forms.ChoiceField(
        label=gettext_lazy("State"), choices=_ANY + CandidateState.choices, required=False
    )
    kind = forms.ChoiceField(label=gettext_lazy("Found by"), choices=_ANY + MatchKind.choices, required=False)


class OfOneCase(forms.Form):
    case = forms.UUIDField(required=False)


class RepostVerdict(forms.Form):
    decision = forms.ChoiceField(choices=[(each, each.label) for each in (Decision.REMOVE, Decision.LEAVE)])


@dataclass(frozen=True)
class CandidateRow:
    candidate: Candidate
    hosts: str
    likeness: str
    state: str
    tone: str
    waiting: bool


def _page(request: StaffRequest, rows: QuerySet[Candidate], *fields: str) -> "Page[Candidate]":
    """Only what a row shows is read: a video's frames alone can be a megabyte."""
    page = page_of_endless(
        request,
        rows.only("case_id", "state", "is_video", "found_at", *fields)
        .annotate(reference=F("case__reference"))
        .prefetch_related(places_of_visible()),
    )
    keys.preload(row.case_id for row in page)
    return page


@allow(*REVIEWERS)
@require_safe
def candidates(request: StaffRequest) -> HttpResponse:
    form = Filters(request.GET)
    rows = Candidate.objects.visible_to(request.user)
    wanted = form.cleaned_data if form.is_valid() else {}
    if wanted.get("reference"):
        rows = rows.filter(case__reference__icontains=normalize("NFKC", wanted["reference"]))
    rows = rows.filter(**{name: wanted[name] for name in ("state", "kind") if wanted.get(name)})
    page = _page(request, rows.order_by("-found_at"), "kind", "score")
    calibration = calibrations.on_record()
    states = {value: str(label) for value, label in CandidateState.choices}
    shown = [
        CandidateRow(
            row,
            ", ".join(hosts(row)),
            likeness(row, calibration),
            states[row.state],
            TONES.get(row.state, ""),
            row.state in UNDECIDED,
        )
        for row in page
    ]
    context = {
        "form": form,
        "page": page,
        "rows": shown,
        "clear": request.path if any(wanted.values()) else "",
    }
    return render(request, "matching/candidates.html", context)


@allow(*REVIEWERS)
def reposts(request: StaffRequest) -> HttpResponse:
    case_id = sent(OfOneCase(request.GET))["case"]
    waiting = queue.waiting(request.user, CandidateState.REPOSTED)
    if request.method == "POST":
        return together.decide(request, waiting, Decision(sent(RepostVerdict(request.POST))["decision"]))
    waiting = waiting.filter(case=case_id) if case_id else waiting
    page = _page(request, waiting.select_related("answer"), "answer__is_me", "answer__consented")
    rows = [
        (row, ", ".join(hosts(row, LocationState.NEW)), _was_left(row), getattr(row, "answer", None))
        for row in page
    ]
    context = {"page": page, "rows": rows, "case_id": case_id, "last": together.last(request)}
    return render(request, "matching/reposts.html", context)


def _was_left(candidate: Candidate) -> bool:
    states = {location.state for location in candidate.locations.all()}
    return LocationState.DISMISSED in states and LocationState.CONFIRMED not in states
