"""The checklist of one case, and what is known of its threat."""

from functools import partial
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _

from cases.access import case_for, read_case
from cases.forms.threats import ThreatForm, TicksForm
from cases.threats import record
from cases.views.pages import ask, tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, submit


@allow(Role.CASEWORKER)
def checklist(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "threat")
    threat = record.of(case)
    form = TicksForm(posted(request), progress=record.progress(threat) if threat else [])
    answer = submit(
        request,
        form,
        lambda: record.tick(case, form.cleaned_data, actor=request.user),
        then=lambda: request.path,
        done=_("Saved."),
    )
    can_act = case.is_open and threat and not threat.ended_at
    return answer or tab(request, case, "threat", threat=threat, form=form, can_act=can_act)


@allow(Role.CASEWORKER)
def edit(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "threat")
    form = ThreatForm(posted(request), threat=record.of(case))
    return ask(
        request,
        case,
        lambda: record.save(case, **form.details(), actor=request.user),
        form=form,
        back="threat",
        on_record=True,
        done=_("Saved."),
        heading=_("Record the threat"),
        lead="" if record.ongoing(case) else _("This also marks the case as urgent."),
        button=_("Save"),
    )


@allow(Role.CASEWORKER)
def follow_up(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    return ask(
        request,
        case,
        partial(record.follow_up, case, actor=request.user),
        back="threat",
        heading=_("Deadline followed up"),
        lead=_("Record this once you have been in touch with the client. The deadline then leaves Today."),
        button=_("Record it"),
    )


@allow(Role.CASEWORKER)
def end(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    return ask(
        request,
        case,
        partial(record.end, case, actor=request.user),
        back="threat",
        heading=_("The threat is over"),
        lead=_("The case is then no longer urgent. The record, the ticks and the screenshots stay."),
        button=_("Record it"),
    )
