from django.http import HttpResponse
from django.shortcuts import render

from protection.staff.guard import StaffRequest, allow
from protection.staff.roles import ANY_ROLE


@allow(*ANY_ROLE)
def today(request: StaffRequest) -> HttpResponse:
    return render(request, "portal/today.html")
