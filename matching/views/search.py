"""One case's search: what has been covered, how wide the net is, and the watch list."""

from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from cases.access import case_for, read_case
from cases.models import Case, Sensitivity
from cases.views import frame
from matching import receivers
from matching.models import CandidateState
from matching.search import calibrations, enrolment
from matching.watchlist import hash_exchange
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.downloads import attachment
from protection.web.editing import EditForm
from protection.web.forms import posted, refusals_on
from protection.web.paging import page_of

PAGE = "matching:search"


def in_figures(rate: float) -> str:
    """To three significant digits, and never with an exponent."""
    return f"{Decimal(f'{rate:.3g}'):,f}"


class SensitivityForm(EditForm):
    sensitivity = forms.ChoiceField(
        label=gettext_lazy("How close must a face be?"),
        help_text=gettext_lazy("Wider misses less, and lets more strangers’ faces through."),
        widget=forms.RadioSelect,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        calibration = calibrations.on_record()
        text = _("%(name)s: about %(rate)s in a million")
        self.fields["sensitivity"].choices = [  # type: ignore[attr-defined]
            (
                value,
                text % {"name": name, "rate": in_figures(calibration.false_per_million[value])}
                if calibration
                else name,
            )
            for value, name in Sensitivity.choices
        ]


class ImportForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("A text or CSV file of PDQ or vPDQ hashes"))


class ExportForm(forms.Form):
    form = forms.ChoiceField(
        label=gettext_lazy("Which hashes?"),
        choices=[("pdq", gettext_lazy("Pictures (PDQ)")), ("vpdq", gettext_lazy("Videos (vPDQ)"))],
        initial="pdq",
        widget=forms.RadioSelect,
    )
    client_agreed = forms.BooleanField(
        label=gettext_lazy("The client has agreed to these hashes being shared")
    )


@allow(Role.CASEWORKER)
def search(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "search")
    form = SensitivityForm(posted(request), initial={"sensitivity": case.sensitivity})
    if form.is_valid():
        enrolment.set_sensitivity(case, Sensitivity(form.cleaned_data["sensitivity"]), actor=request.user)
        messages.success(request, _("Saved."))
        return redirect("matching:search", case_id)
    sources = receivers.coverage(case)
    figures = receivers.figures(case, sources)
    watched = case.watched.aggregate(
        confirmed=Count("pk", filter=~Q(origin=None)),
        to_approve=Count("pk", filter=Q(waiting=True, stopped=False)),
        imported=Count("pk", filter=Q(origin=None, stopped=False)),
    )
    context = {
        **frame.context(request, case, PAGE),
        **figures,
        "form": form,
        "watched": watched,
        "states": [(state, count) for state in CandidateState if (count := figures["counts"].get(state))],
        # Those with something left to search come first.
        "page": page_of(request, sorted(sources, key=lambda source: source.complete)),
    }
    return render(request, "matching/search.html", context)


def _form_page(request: StaffRequest, case: Case, form: forms.Form, **words: str) -> HttpResponse:
    context = {**frame.context(request, case, PAGE), "form": form, "back": reverse(PAGE, args=[case.pk])}
    return render(request, "cases/form_page.html", context | words)


@allow(Role.CASEWORKER)
def import_hashes(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form, "file"):
            done = hash_exchange.import_hashes(case, form.cleaned_data["file"].read(), actor=request.user)
            text = _(
                "Added for approval: %(added)d. Already listed: %(known)d. Too plain to match: %(too_plain)d."
            )
            messages.success(request, text % vars(done))
            return redirect("matching:search", case_id)
    lead = _("A supervisor other than you must approve them. Their copies then become candidates for review.")
    return _form_page(request, case, form, heading=_("Import hashes"), lead=lead, button=_("Import"))


@allow(Role.CASEWORKER)
@require_POST
def remove_hashes(request: StaffRequest, case_id: UUID) -> HttpResponse:
    hash_exchange.remove_imported(case_for(request.user, case_id), actor=request.user)
    messages.success(request, _("The imported hashes were removed."))
    return redirect("matching:search", case_id)


@allow(Role.CASEWORKER, fresh=True)
def export_hashes(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    form = ExportForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            text = hash_exchange.export_hashes(case, actor=request.user, **form.cleaned_data)
            return attachment(text.encode(), f"{form.cleaned_data['form']}.txt", "text/plain; charset=utf-8")
    lead = _("A platform can use hashes to block uploads. Whoever holds one can recognise its picture.")
    return _form_page(request, case, form, heading=_("Export hashes"), lead=lead, button=_("Download"))
