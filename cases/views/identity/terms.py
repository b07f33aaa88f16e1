"""The client's terms, and a supervisor's approval of those to search for."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.utils.translation import gettext as _

from cases.access import read_case
from cases.forms.staff import ChoiceOfTermsForm, TermsForm
from cases.identity import term_approval, terms
from cases.models import TermState
from cases.views.pages import ask
from protection.core.refusals import Refused
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted

BOXES = {"searched": True, "text": False}


@allow(Role.CASEWORKER)
def edit(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "terms")
    rows = list(case.terms.all())
    initial = {
        name: "\n".join(row.text for row in rows if row.search == search) for name, search in BOXES.items()
    }
    form = TermsForm(posted(request), initial=initial)

    def save() -> None:
        typed = (
            terms.NewTerm(line, search)
            for name, search in BOXES.items()
            for line in filter(None, map(str.strip, form.cleaned_data[name].splitlines()))
        )
        terms.replace(case, typed, actor=request.user)

    return ask(
        request,
        case,
        save,
        form=form,
        back="terms",
        on_record=True,
        done=_("Saved."),
        template="terms",
        lead=_(
            "A finding whose page holds one of these is marked and goes first. Its notice asks for their "
            "removal without repeating them. They are kept encrypted."
        ),
        button=_("Save"),
        searched=[row for row in rows if row.state != TermState.MARKING],
        approvable=term_approval.waiting(request.user).filter(case=case).exists(),
    )


@allow(Role.SUPERVISOR)
def approve(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, form = read_case(request.user, case_id, "terms"), ChoiceOfTermsForm(posted(request))

    def act() -> None:
        if not (ticked := form.cleaned_data["terms"]):
            raise Refused("nothing_chosen", _("Tick at least one row first."))
        if "decline" in request.POST:
            term_approval.decline(case, ticked, actor=request.user)
            messages.success(request, _("They mark findings, and are not searched for."))
        elif term_approval.approve(case, ticked, actor=request.user):
            messages.success(request, _("Approved. New pages are searched first, and then the older ones."))

    return ask(
        request,
        case,
        act,
        form=form,
        back="terms",
        on_record=True,
        template="approve_terms",
        heading=_("Approve terms for the search"),
        terms=term_approval.waiting().filter(case=case).select_related("requested_by"),
    )
