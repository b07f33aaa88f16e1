"""The progress bars, which reload themselves. They hold counts only, so a look is not put on record."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from cases.access import case_for
from cases.casework import long_actions
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow

TEMPLATE = "cases/parts/long_actions.html"


@allow(Role.CASEWORKER)
def of_case(request: StaffRequest, case_id: UUID) -> HttpResponse:
    actions = case_for(request.user, case_id).long_actions.all()
    return render(request, TEMPLATE, {"long_actions": actions, "source": request.path, "reloaded": True})


@allow(Role.CASEWORKER)
def erasures(request: StaffRequest) -> HttpResponse:
    context = {"long_actions": long_actions.erasures(), "source": request.path, "reloaded": True}
    return render(request, TEMPLATE, context)
