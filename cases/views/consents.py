"""Consents and the authority to act, as staff record them."""

from functools import partial
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _

from cases.access import case_for, read_case
from cases.consent import authority, consents
from cases.consent.wordings import AUTHORITY
from cases.forms.shared import ConsentForm, SignatureForm
from cases.models import ConsentKind
from cases.views import evidence_warning
from cases.views.pages import ask, tab
from protection.documents import pdf
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import downloads
from protection.web.forms import posted


@allow(Role.CASEWORKER)
def overview(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "consents")
    return tab(
        request, case, "consents", consents=consents.latest(case).items(), authority=authority.current(case)
    )


@allow(Role.CASEWORKER)
def give(request: StaffRequest, case_id: UUID, kind: ConsentKind) -> HttpResponse:
    case = case_for(request.user, case_id)
    label = _("The client heard or read this text, and agreed to it")
    form = ConsentForm(posted(request), kind=kind, label=label, language=case.language)
    return ask(
        request,
        case,
        lambda: consents.give(case, kind, wording=form.wording(kind), actor=request.user),
        form=form,
        back="consents",
        heading=kind.label,
        button=_("Record the consent"),
    )


@allow(Role.CASEWORKER)
def withdraw(request: StaffRequest, case_id: UUID, kind: ConsentKind) -> HttpResponse:
    case = case_for(request.user, case_id)
    return ask(
        request,
        case,
        partial(consents.withdraw, case, kind, actor=request.user),
        back="consents",
        heading=_("Withdraw consent: %(kind)s") % {"kind": kind.label},
        lead=_("All work under this consent stops at once."),
        button=_("Withdraw this consent"),
        danger=True,
        **evidence_warning.of_withdrawal(case, kind),
    )


@allow(Role.CASEWORKER)
def sign(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    form = SignatureForm(posted(request), language=case.language)
    return ask(
        request,
        case,
        lambda: authority.sign(
            case, form.cleaned_data["signature"], wording=form.wording(AUTHORITY), actor=request.user
        ),
        form=form,
        back="consents",
        heading=_("Authority to act"),
        lead=_(
            "The client types their own name, with you as the witness. "
            "They can also sign on their private page."
        ),
        button=_("Sign"),
    )


@allow(Role.CASEWORKER, fresh=True)
def authority_pdf(request: StaffRequest, case_id: UUID) -> HttpResponse:
    data = authority.export(case_for(request.user, case_id), actor=request.user)
    return downloads.attachment(data, "authority.pdf", pdf.CONTENT_TYPE)
