from django.http import HttpResponse
from django.shortcuts import render

from protection.operations import overview
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow


@allow(Role.ADMIN, Role.SUPERVISOR)
def page(request: StaffRequest) -> HttpResponse:
    template = "operations/live.html" if request.htmx else "operations/overview.html"
    return render(request, template, overview.context())
