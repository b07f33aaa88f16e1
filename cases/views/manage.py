"""Changing a case's details, people and state; its copy; its erasure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.access import case_for, read_case
from cases.casework import codes, details, lifecycle
from cases.forms.staff import AssignForm, DetailsForm, EraseForm, ExportForm
from cases.hooks import Loss
from cases.models import Case
from cases.privacy import erasure, export, retention
from cases.team import assignment
from cases.views import evidence_warning
from cases.views.pages import ask, tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import downloads
from protection.web.forms import posted

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Move:
    act: Callable[..., Case]
    title: "StrOrPromise"
    effect: "StrOrPromise"
    danger: bool = False


MOVES = {
    "accept": Move(
        lifecycle.accept,
        gettext_lazy("Accept the intake"),
        gettext_lazy(
            "The client’s addresses become findings and are checked. If some images may be from before 18, "
            "you go through the addresses first."
        ),
    ),
    "pause": Move(
        lifecycle.pause,
        gettext_lazy("Pause the case"),
        gettext_lazy("Searching and sending stop until you resume. Nothing is deleted."),
    ),
    "resume": Move(
        lifecycle.resume,
        gettext_lazy("Resume work"),
        gettext_lazy(
            "Work goes on under the consents that are in force. Withdrawn ones must be given again."
        ),
    ),
    "close": Move(
        lifecycle.close,
        gettext_lazy("Close the case"),
        gettext_lazy(
            "All work stops. The case can be reopened until the retention period ends, and is then erased."
        ),
    ),
    "withdraw": Move(
        lifecycle.withdraw,
        gettext_lazy("Record a withdrawal"),
        gettext_lazy(
            "Every consent and the authority to act end. The search and unsent notices stop at once."
        ),
        danger=True,
    ),
}


@allow(Role.CASEWORKER)
def manage(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "overview")
    moves = [
        (MOVES[name], reverse(f"cases:{name}", args=[case.pk])) for name in lifecycle.possible_moves(case)
    ]
    return tab(request, case, "manage", moves=moves, erasure_date=retention.erasure_date(case))


@allow(Role.CASEWORKER)
def move(request: StaffRequest, case_id: UUID, name: str) -> HttpResponse:
    case, chosen = case_for(request.user, case_id), MOVES[name]
    act = partial(chosen.act, case, actor=request.user)
    return ask(
        request,
        case,
        act,
        heading=chosen.title,
        lead=chosen.effect,
        button=chosen.title,
        danger=chosen.danger,
    )


@allow(Role.CASEWORKER)
def edit(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "overview")
    form = DetailsForm(posted(request), initial={name: getattr(case, name) for name in details.EDITABLE})
    return ask(
        request,
        case,
        lambda: details.edit(case, actor=request.user, **form.cleaned_data),
        form=form,
        heading=_("Change the details"),
        button=_("Save"),
    )


@allow(Role.CASEWORKER)
def assign(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    form = AssignForm(posted(request), initial={"assignees": list(case.assignees.all())})
    return ask(
        request,
        case,
        lambda: assignment.assign(case, form.cleaned_data["assignees"], actor=request.user),
        form=form,
        done=_("The assignees changed"),
        heading=_("Assign or hand over"),
        button=_("Save"),
    )


@allow(Role.SUPERVISOR)
def hold(request: StaffRequest, case_id: UUID, held: bool) -> HttpResponse:
    case = case_for(request.user, case_id)
    title = _("Place a legal hold") if held else _("Release the legal hold")
    lead = _(
        "Under a legal hold a case cannot be erased, by staff or by the retention schedule. "
        "Evidence and pictures that would have been destroyed meanwhile are destroyed when it is released."
    )
    act = partial(details.set_legal_hold, case, held, actor=request.user)
    loss = {} if held else evidence_warning.at_stake(case, Loss.HOLD_RELEASED) | {"releases_hold": True}
    warning = loss if loss.get("captures") else {}
    return ask(request, case, act, back="manage", heading=title, lead=lead, button=title, **warning)


@allow(Role.CASEWORKER)
def receipt(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)

    def act() -> HttpResponse:
        code = codes.reissue_receipt(case, actor=request.user)
        address = request.build_absolute_uri(reverse("client:status"))
        return render(request, "cases/receipt.html", {"case": case, "code": code, "address": address})

    lead = _(
        "The code opens the client’s own page, so be sure that you are speaking to the client. "
        "Any earlier code stops working."
    )
    return ask(
        request, case, act, heading=_("Issue a receipt code"), lead=lead, button=_("Issue a receipt code")
    )


@allow(Role.CASEWORKER, fresh=True)
def export_copy(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, form = case_for(request.user, case_id), ExportForm(posted(request))

    def act() -> HttpResponse:
        data = export.archive(case, actor=request.user, **form.cleaned_data)
        return downloads.attachment(data, f"{case.reference}.zip", "application/zip")

    unverified = _("No identity check is recorded. Be sure who is asking before you hand this over.")
    return ask(
        request,
        case,
        act,
        form=form,
        heading=_("The client’s copy"),
        lead=_(
            "A ZIP file of the client’s data and confirmed results, without unconfirmed candidates. "
            "It is not encrypted: hand it over safely, then delete your own copy."
        ),
        caution="" if case.verified_at else unverified,
        button=_("Download the copy"),
    )


@allow(Role.CASEWORKER, fresh=True)
def erase(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    return ask(
        request,
        case,
        partial(erasure.erase, case, actor=request.user),
        form=EraseForm(posted(request), case=case),
        back="manage",
        template="erase",
        done=_("Case %(reference)s was erased.") % {"reference": case.reference},
        heading=_("Erase the case"),
        lead=_("Its key, photos, evidence, notices and messages are destroyed. Nobody can undo this."),
        preserved=retention.preserved_stops().filter(case=case).exists(),
        button=_("Erase for good"),
        danger=True,
        **evidence_warning.at_stake(case, Loss.ERASURE),
    )
