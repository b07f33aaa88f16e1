"""The monthly report and its files."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import sent
from takedowns.forms.monthly import DownloadForm, MonthsForm
from takedowns.reports.monthly import figures, report
from takedowns.reports.monthly.months import Month, Period
from takedowns.reports.monthly.presentation import files, wording
from takedowns.reports.monthly.report import MonthlyReport


def _shortcuts() -> list[tuple[str, Period]]:
    running = Month.running()
    return [
        (_("This month"), Period.chosen(running)),
        (_("Last month"), Period.chosen()),
        (_("This fiscal year"), Period.fiscal_year(running)),
        (_("Last fiscal year"), Period.fiscal_year(running.plus(-12))),
    ]


def _topic(found: MonthlyReport, topic: figures.Topic) -> dict[str, Any]:
    total = found.total
    return {
        "title": topic.title,
        "whole": total.get(topic.whole),
        "rows": [(label, total[name], figures.as_text(total[name])) for name, label in topic.labels.items()],
        "labels": topic.labels.values(),
        "months": [
            (str(each.month), each, [figures.as_text(each.figures[name]) for name in topic.labels])
            for each in reversed(found.shown)
        ],
    }


def _contents(found: MonthlyReport) -> dict[str, Any]:
    return {
        "report": found,
        "standing": wording.standing(found),
        "tiles": [(figures.LABELS[name], figures.as_text(found.total[name])) for name in report.CHARTED],
        "topics": [_topic(found, topic) for topic in figures.TOPICS],
        "amendments": [
            (report.in_words(each.month), each.at, wording.changes(each)) for each in found.amendments
        ],
        "definitions": wording.definitions(),
        "download": DownloadForm(initial={"language": get_language()}),
        "small_count": report.SMALL_COUNT,
    }


@allow(Role.SUPERVISOR)
def page(request: StaffRequest) -> HttpResponse:
    earliest, form = report.earliest(), MonthsForm(request.GET)
    context: dict[str, Any] = {"shortcuts": _shortcuts()}
    if form.is_valid():
        # An office in its first month has no finished one.
        period = (
            form.cleaned_data["period"]
            if request.GET
            else Period.chosen(max(earliest, Period.chosen().since))
        )
        context |= _contents(report.read(period, actor=request.user))
        earliest = min(earliest, period.since)
        form = MonthsForm(initial={"since": str(period.since), "until": str(period.until)})
    form.offer(earliest)
    return render(request, "takedowns/monthly/report.html", context | {"form": form})


@allow(Role.SUPERVISOR, fresh=True)
def export(request: StaffRequest, kind: str) -> HttpResponse:
    return files.export(kind=kind, **sent(DownloadForm(request.GET)), actor=request.user).download()
