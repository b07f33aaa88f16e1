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
# As many columns as have room for their labels.
MONTHS_SHOWN = 8


def _cells(rows: list[outcomes.RemovalRate]) -> list[tuple[str, ...]]:
    """As texts, which a template prints several times faster than numbers."""
    return [
        (row.name, str(row.asked), str(row.removed), str(row.percent), _days(row.median_days))
        for row in rows[:BARS_SHOWN]
    ]


def _days(days: float | None) -> str:
    return "—" if days is None else f"{days:.1f}"


@allow(Role.CASEWORKER)
def reports(request: StaffRequest) -> HttpResponse:
    form = PeriodForm(request.GET)
    if request.GET and form.is_valid():
        report = outcomes.report(request.user, **form.cleaned_data)
    else:
        report = outcomes.opening_report(request.user)
    months = report.months[-MONTHS_SHOWN:]
    context = {
        "form": form,
        "report": report,
        "sees_all_cases": request.user.has_role(Role.SUPERVISOR),
        "asked": [(row.name, row.asked) for row in months],
        "removed": [(row.name, row.removed) for row in months],
        "most_asked": max((row.asked for row in months), default=1),
        "tables": [
            (title, _cells(rows[::-1] if rows is report.months else rows), len(rows) - BARS_SHOWN)
            for title, rows in report.sections
        ],
    }
    return render(request, "takedowns/reports.html", context)


@allow(Role.CASEWORKER, fresh=True)
def export_report(request: StaffRequest) -> HttpResponse:
    return outcomes.spreadsheet(**sent(PeriodForm(request.GET)), actor=request.user).download()
