"""The client's own decisions: each consent, the authority to act, a copy, stopping and erasure."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from cases.casework import lifecycle
from cases.client.visit import ask, page, with_case
from cases.consent import authority, consents
from cases.consent.wordings import AUTHORITY
from cases.forms.shared import ConsentForm, SignatureForm
from cases.models import Case, ConsentKind
from cases.privacy import erasure, export
from cases.views import evidence_warning
from protection.audit.chain import Actor
from protection.web.forms import posted


@with_case
def choices(request: HttpRequest, case: Case) -> HttpResponse:
    return page(
        request,
        "choices",
        case=case,
        consents=consents.latest(case).items(),
        authority=authority.current(case),
    )


@with_case
def give(request: HttpRequest, case: Case, kind: ConsentKind) -> HttpResponse:
    form = ConsentForm(posted(request), kind=kind, label=_("I agree"), language=get_language())
    return ask(
        request,
        lambda: consents.give(case, kind, wording=form.wording(kind), actor=Actor.CLIENT),
        _("Your consent is recorded."),
        form=form,
        back="client:choices",
        heading=kind.label,
        button=_("Give consent"),
    )


@with_case
def withdraw(request: HttpRequest, case: Case, kind: ConsentKind) -> HttpResponse:
    return ask(
        request,
        partial(consents.withdraw, case, kind, actor=Actor.CLIENT),
        _("Your consent is withdrawn, and that work has stopped."),
        back="client:choices",
        heading=kind.label,
        lead=_("The work that rests on this consent stops at once."),
        button=_("Withdraw this consent"),
        **evidence_warning.of_withdrawal(case, kind),
    )


@with_case
def sign(request: HttpRequest, case: Case) -> HttpResponse:
    form = SignatureForm(posted(request), language=get_language())
    return ask(
        request,
        lambda: authority.sign(
            case, form.cleaned_data["signature"], wording=form.wording(AUTHORITY), actor=Actor.CLIENT
        ),
        _("Your signature is recorded."),
        form=form,
        back="client:choices",
        heading=_("Authority to act"),
        button=_("Sign"),
    )


@with_case
def ask_for_copy(request: HttpRequest, case: Case) -> HttpResponse:
    return ask(
        request,
        partial(export.request, case),
        _("We have your request, and will write to you here."),
        heading=_("Ask for a copy of your data"),
        lead=_(
            "We will agree with you on a safe way to hand it over. It cannot be downloaded from this page."
        ),
        button=_("Ask for a copy"),
    )


@with_case
def stop(request: HttpRequest, case: Case) -> HttpResponse:
    return ask(
        request,
        partial(lifecycle.withdraw, case, actor=Actor.CLIENT),
        _("All work has stopped."),
        heading=_("Stop all work"),
        lead=_(
            "We stop searching and send no more requests. Your data is kept for a while, "
            "in case you come back."
        ),
        button=_("Stop all work"),
    )


@with_case
def ask_for_erasure(request: HttpRequest, case: Case) -> HttpResponse:
    return ask(
        request,
        partial(erasure.request, case),
        _("We have your request, and will write to you here."),
        heading=_("Ask us to erase your data"),
        lead=_(
            "All work stops at once. Erasure cannot be undone, so we will first offer you any evidence, "
            "which you may want for the police or a lawyer. "
            "After erasure your receipt code no longer opens this page."
        ),
        button=_("Ask for erasure"),
    )


@with_case
def keep_data(request: HttpRequest, case: Case) -> HttpResponse:
    return ask(
        request,
        partial(erasure.take_back, case),
        _("Your request for erasure is taken back."),
        heading=_("Take back the request for erasure"),
        lead=_("Work stays stopped. Send us a message if you would like it to start again."),
        button=_("Take back the request"),
    )
