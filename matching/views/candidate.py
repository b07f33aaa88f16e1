"""One candidate's own page, and what follows from it."""

from typing import TYPE_CHECKING
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe

from matching.models import Candidate
from matching.models.candidates import UNDECIDED
from matching.review import follow_up, queue
from matching.views.cards import REVIEWERS, awaited, candidate_for, cards, stamp
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from protection.web.submissions import repeatable

if TYPE_CHECKING:
    from django_stubs_ext import StrPromise


def _question(label: "StrPromise") -> forms.TypedChoiceField:
    answers = [
        ("yes", gettext_lazy("Yes")),
        ("no", gettext_lazy("No")),
        ("unsure", gettext_lazy("Cannot say")),
    ]
    values = {"yes": True, "no": False}
    return forms.TypedChoiceField(label=label, choices=answers, coerce=values.get, widget=forms.RadioSelect)


class Answers(forms.Form):
    is_me = _question(gettext_lazy("Is this you?"))
    consented = _question(gettext_lazy("Did you agree to it being posted?"))


@allow(*REVIEWERS)
@require_safe
def detail(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    if request.htmx:
        # A card that is on a screen asks whether it has changed, here and in the console.
        candidate = candidate_for(request.user, candidate_id)
        if request.GET.get("stamp") == stamp(candidate, bool(awaited([candidate]))):
            return HttpResponse(status=204)
    # `cards` reads each candidate afresh, and leaves out any that this person may not see.
    if not (shown := cards([Candidate(pk=candidate_id)], request.user)):
        raise Http404
    candidate = shown[0].candidate
    context = {
        "card": shown[0],
        "undecided": candidate.state in UNDECIDED and candidate.case.is_working,
        "view": follow_up.lacking_view(candidate),
        "held": queue.claimed_by_another(candidate, request.user),
    }
    return render(request, "matching/comparison.html" if request.htmx else "matching/candidate.html", context)


@allow(Role.CASEWORKER)
def ask_client(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    candidate = candidate_for(request.user, candidate_id)
    form = Answers(posted(request))
    if form.is_valid():
        with refusals_on(form):
            follow_up.record_answer(candidate, actor=request.user, **form.cleaned_data)
            messages.success(request, _("The client’s answer is on record."))
            return redirect("matching:candidate", candidate_id)
    follow_up.show_to_client(candidate, actor=request.user)
    context = {"card": cards([candidate], request.user)[0], "form": form}
    return repeatable(render(request, "matching/ask.html", context))


@allow(*REVIEWERS)
@require_POST
def promote(request: StaffRequest, candidate_id: UUID) -> HttpResponse:
    follow_up.promote(candidate_for(request.user, candidate_id), actor=request.user)
    proposed = _("The face is proposed as a reference. A supervisor other than you must approve it.")
    if request.htmx:
        return HttpResponse(format_html('<p class="last" role="status">{}</p>', proposed))
    messages.success(request, proposed)
    return redirect("matching:candidate", candidate_id)
