"""The admin's page for the checklist. It shows no case."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from cases.forms.threats import ChecklistForm
from cases.threats import checklist
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, submit


@allow(Role.ADMIN)
def edit(request: StaffRequest) -> HttpResponse:
    form = ChecklistForm(posted(request), steps=checklist.all_steps())
    answer = submit(
        request,
        form,
        lambda: checklist.save(form.wanted(), actor=request.user),
        then=lambda: request.path,
        done=_("Saved."),
    )
    return answer or render(request, "cases/threat_checklist.html", {"form": form})
