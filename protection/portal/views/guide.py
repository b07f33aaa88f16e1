from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language

from protection.portal import guide
from protection.staff.roles import ANY_ROLE
from protection.staff.signin.access_control import StaffRequest, allow


@allow(*ANY_ROLE)
def page(request: StaffRequest) -> HttpResponse:
    return render(request, "portal/help.html", {"sections": guide.sections(get_language())})
