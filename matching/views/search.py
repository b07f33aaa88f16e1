"""One case's search: what has been covered, how wide the net is, and the watch list."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from cases.access import case_for, read_case
from cases.models import Case, Sensitivity
from matching import receivers
from matching.search import calibrations, enrolment
from matching.watchlist import hash_exchange
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.downloads import attachment
from protection.web.editing import EditForm
from protection.web.forms import posted, refusals_on


class SensitivityForm(EditForm):
    sensitivity = forms.ChoiceField(
        label=gettext_lazy("How close must a face be?"),
        help_text=gettext_lazy("A wider search misses less, and shows reviewers more strangers."),
        widget=forms.RadioSelect,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        calibration = calibrations.on_record()
        text = _("%(name)s: about %(rate)s false candidates in a million faces")
        self.fields["sensitivity"].choices = [  # type: ignore[attr-defined]
            (
                value,
                text % {"name": name, "rate": f"{calibration.false_per_million[value]:,.3g}"}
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
    context = {
        "case": case,
        "form": form,
        "coverage": receivers.coverage(case),
        "confirmed": case.watched.exclude(origin=None).count(),
        "waiting": case.watched.to_approve().count(),
        "imported": case.watched.filter(origin=None, stopped=False).count(),
    }
    return render(request, "matching/search.html", context)


def _form_page(request: StaffRequest, case: Case, form: forms.Form, **words: str) -> HttpResponse:
    return render(
        request, "form_page.html", {"form": form, "back": reverse("matching:search", args=[case.pk]), **words}
    )


@allow(Role.CASEWORKER)
def import_hashes(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form, "file"):
            done = hash_exchange.import_hashes(case, form.cleaned_data["file"].read(), actor=request.user)
            text = _("Added for approval: %(added)d. Already listed: %(known)d. Too plain: %(too_plain)d.")
            messages.success(request, text % vars(done))
            return redirect("matching:search", case_id)
    lead = _(
        "A supervisor other than you must approve them. "
        "Their copies then become candidates, which a person looks at."
    )
    return _form_page(request, case, form, heading=_("Import hashes"), lead=lead, button=_("Import"))


@allow(Role.CASEWORKER)
@require_POST
def remove_hashes(request: StaffRequest, case_id: UUID) -> HttpResponse:
    hash_exchange.remove_imported(case_for(request.user, case_id), actor=request.user)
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
