"""The case at a glance, and its timeline."""

from uuid import UUID

from django.http import HttpResponse

from cases import hooks
from cases.access import read_case
from cases.casework import client_urls, next_step, timeline
from cases.consent import authority, consents
from cases.identity import photos
from cases.privacy import retention
from cases.team import client_changes
from cases.threats import record
from cases.views.pages import tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.paging import page_of

RECENT_EVENTS = 5


@allow(Role.CASEWORKER)
def detail(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "overview")
    photo_count = case.photos.count()
    return tab(
        request,
        case,
        "detail",
        # Read first, so that a page which no longer listens shows the outcome of every check.
        checking=photo_count and photos.awaiting_check(case).exists(),
        step=next_step.for_case(case, request.user),
        threat=record.ongoing(case),
        consents=consents.latest(case).items(),
        authority=authority.current(case),
        usable=photo_count and photos.usable(case).count(),
        photo_count=photo_count,
        lacking=photo_count and photos.lacking_views(case),
        waiting_addresses=client_urls.waiting(case).count(),
        stops=case.minor_stops.count() or sum(hooks.stopped_from_elsewhere(case)),
        reminders=case.reminders.filter(done_at=None),
        erasure_date=retention.erasure_date(case),
        panels=sorted(filter(None, hooks.panels(request, case)), key=lambda panel: panel.order),
        events=timeline.events(timeline.entries(case)[:RECENT_EVENTS]),
    )


@allow(Role.CASEWORKER)
def whole_timeline(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "timeline")
    client_changes.mark_seen(case, request.user)
    page = page_of(request, timeline.entries(case))
    return tab(request, case, "timeline", page=page, events=timeline.events(page))
