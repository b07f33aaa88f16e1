"""The admin's settings for matching and review."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.models import Sensitivity
from matching.models import ReviewPolicy, Search
from matching.review import exposure
from matching.search import calibrations
from matching.views.search import in_figures
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.editing import EditForm
from protection.web.forms import refusals_on


class PolicyForm(EditForm):
    break_after_minutes = forms.IntegerField(
        label=gettext_lazy("Suggest a break after this many minutes"),
        help_text=gettext_lazy("0 turns this off."),
        min_value=0,
        max_value=480,
    )
    reveals_a_day = forms.IntegerField(
        label=gettext_lazy("Whole pictures that one person may open in a day"),
        help_text=gettext_lazy("0 turns this off."),
        min_value=0,
        max_value=10_000,
    )


class CalibrationForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("Calibration file"))


@allow(Role.ADMIN)
def settings(request: StaffRequest) -> HttpResponse:
    action = request.POST.get("action")
    policy = PolicyForm(request.POST if action == "policy" else None, initial=vars(ReviewPolicy.current()))
    upload = CalibrationForm(request.POST, request.FILES) if action == "adopt" else CalibrationForm()
    if policy.is_valid():
        exposure.set_policy(actor=request.user, **policy.cleaned_data)
        return _saved(request)
    if upload.is_valid() or action == "restore":
        with refusals_on(upload, "file"):
            calibrations.adopt(
                upload.cleaned_data["file"].read() if upload.is_bound else None, actor=request.user
            )
            return _saved(request)
    calibration = calibrations.on_record()
    levels = [
        (level.label, calibration.thresholds[level], in_figures(calibration.false_per_million[level]))
        for level in Sensitivity
        if calibration
    ]
    context = {
        "policy": policy,
        "upload": upload,
        "search": Search.current(),
        "levels": levels,
        "lacks_kinds": calibration and not calibration.kinds,
    }
    return render(request, "matching/settings.html", context)


def _saved(request: StaffRequest) -> HttpResponse:
    messages.success(request, _("Saved."))
    return redirect("matching:settings")
