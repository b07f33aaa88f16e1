from django.http import HttpResponse
from django.shortcuts import render

from protection.staff.roles import ANY_ROLE
from protection.staff.signin.access_control import StaffRequest, allow


@allow(*ANY_ROLE)
def page(request: StaffRequest) -> HttpResponse:
    return render(request, "portal/help.html")
