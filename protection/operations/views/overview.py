from django.http import HttpResponse
from django.shortcuts import render

from protection.operations import overview
from protection.staff.guard import StaffRequest, allow
from protection.staff.roles import Role


@allow(Role.ADMIN, Role.SUPERVISOR)
def page(request: StaffRequest) -> HttpResponse:
    template = "operations/live.html" if request.htmx else "operations/overview.html"
    return render(request, template, overview.context())
