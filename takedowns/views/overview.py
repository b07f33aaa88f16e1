"""The reports, across cases."""

from django.http import HttpResponse
from django.shortcuts import render

from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import sent
from takedowns.forms.office import PeriodForm
from takedowns.reports import outcomes

# The spreadsheet has them all.
BARS_SHOWN = 24


@allow(Role.CASEWORKER)
def reports(request: StaffRequest) -> HttpResponse:
    form = PeriodForm(request.GET)
    if request.GET and form.is_valid():
        report = outcomes.report(request.user, **form.cleaned_data)
    else:
        report = outcomes.opening_report(request.user)
    charts = [
        (title, shown, len(rows) - len(shown), max((row.median_days or 0 for row in shown), default=0) or 1)
        for title, rows in report.sections
        for shown in [rows[-BARS_SHOWN:] if rows is report.months else rows[:BARS_SHOWN]]
    ]
    return render(request, "takedowns/reports.html", {"form": form, "report": report, "charts": charts})


@allow(Role.CASEWORKER, fresh=True)
def export_report(request: StaffRequest) -> HttpResponse:
    return outcomes.spreadsheet(**sent(PeriodForm(request.GET)), actor=request.user).download()
