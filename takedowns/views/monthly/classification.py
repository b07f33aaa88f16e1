"""What staff say of one case for the monthly report."""

from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _

from cases.access import case_for
from cases.views.pages import ask
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted
from takedowns.forms.monthly import ClassificationForm
from takedowns.reports.monthly import harms


@allow(Role.CASEWORKER)
def edit(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    stored = harms.of(case)
    form = ClassificationForm(posted(request), initial={"harms": stored.harms, "left_out": stored.left_out})
    return ask(
        request,
        case,
        lambda: harms.classify(case, **form.cleaned_data, actor=request.user),
        form=form,
        done=_("Saved."),
        heading=_("Record the kinds of harm"),
        lead=_("The monthly report for funders gives only the number of people with each kind."),
        button=_("Save"),
    )
