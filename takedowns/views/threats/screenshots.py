"""A case's screenshots of threats: attaching, looking, stopping and removing."""

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cases.access import case_for, read_case
from cases.models import ConsentKind
from cases.views import pages
from protection.core.refusals import Refused
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.downloads import data_uri
from protection.web.forms import posted, sent
from protection.web.submissions import repeatable
from takedowns.evidence import captures, threat_screenshots
from takedowns.findings import viewing
from takedowns.forms.findings import ClarityForm
from takedowns.forms.threats import ThreatScreenshotsForm
from takedowns.models import Capture
from takedowns.views.pages import STOP_QUESTION, ask, chosen_ids, under

PAGE = "takedowns:threat_screenshots"


def _blur(screenshot: Capture) -> str:
    return data_uri(screenshot.thumbnail) if screenshot.case.is_open and not screenshot.stopped else ""


@allow(Role.CASEWORKER)
def gallery(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "threat_screenshots")
    form = ThreatScreenshotsForm(posted(request), request.FILES or None)
    if form.keep_each(partial(threat_screenshots.attach, case, actor=request.user)):
        messages.success(request, _("Kept as evidence."))
        return redirect(PAGE, case.pk)
    rows = threat_screenshots.of(case).select_related("added_by")
    return pages.tab(
        request,
        case,
        PAGE,
        form=form,
        keeps_evidence=case.has_consent(ConsentKind.EVIDENCE),
        screenshots=[(row, _blur(row), captures.contents(row)[0]) for row in rows],
    )


@allow(Role.CASEWORKER)
@require_POST
def look(request: StaffRequest, case_id: UUID, screenshot_id: UUID) -> HttpResponse:
    screenshot = get_object_or_404(threat_screenshots.of(case_for(request.user, case_id)), pk=screenshot_id)
    clarity = sent(ClarityForm(request.POST))["clarity"]
    try:
        context = {"picture": data_uri(viewing.captured(screenshot, clarity, actor=request.user))}
    except Refused as refusal:
        context = {"refusal": refusal.detail}
    return repeatable(render(request, f"matching/revealed{'' if request.htmx else '_page'}.html", context))


@allow(Role.CASEWORKER)
def minor(request: StaffRequest, case_id: UUID, screenshot_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "threat_screenshots")
    rows = list(enumerate(threat_screenshots.of(case), 1))
    get_object_or_404(threat_screenshots.of(case), pk=screenshot_id)

    def stop() -> HttpResponse:
        threat_screenshots.stop_as_minor(case, chosen_ids(request), actor=request.user)
        return redirect("cases:stops", case.pk)

    context = STOP_QUESTION | under(request, case, "threat_screenshots")
    return ask(
        request,
        stop,
        back=reverse(PAGE, args=[case.pk]),
        chosen=chosen_ids(request) or [screenshot_id],
        screenshots=[(number, row, _blur(row)) for number, row in rows if not row.stopped],
        **context | {"template": "takedowns/stop_screenshots.html"},
    )


@allow(Role.CASEWORKER)
def remove(request: StaffRequest, case_id: UUID, screenshot_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "header")
    screenshot = get_object_or_404(threat_screenshots.of(case), pk=screenshot_id)
    return ask(
        request,
        partial(threat_screenshots.remove, screenshot, actor=request.user),
        back=reverse(PAGE, args=[case.pk]),
        heading=_("Remove the screenshot"),
        lead=_("Only for one that was attached by mistake."),
        button=_("Remove the screenshot"),
        danger=True,
        destroys_evidence=not case.legal_hold,
        captures=1,
        **under(request, case, "threat_screenshots") | {"template": "cases/form.html"},
    )
