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
from cases.casework import codes, details, lifecycle, next_step
from cases.forms.staff import AssignForm, DetailsForm, EraseForm, ExportForm
from cases.hooks import Loss
from cases.models import Case, CaseState
from cases.neutral_mail import subscription
from cases.privacy import erasure, export, retention
from cases.team import assignment
from cases.views import evidence_warning, frame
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
    stopped = next_step.why_stopped(case)
    return tab(
        request, case, "manage", moves=moves, stopped=stopped, erasure_date=retention.erasure_date(case)
    )


def _before_resuming(case: Case) -> str:
    why = next_step.why_stopped(case)
    return why + " " + _("Resume only if they ask you to.") if case.state == CaseState.WITHDRAWN else why


@allow(Role.CASEWORKER)
def move(request: StaffRequest, case_id: UUID, name: str) -> HttpResponse:
    case, chosen = case_for(request.user, case_id), MOVES[name]
    act = partial(chosen.act, case, actor=request.user)
    return ask(
        request,
        case,
        act,
        under="detail" if name == "accept" else "manage",
        caution=_before_resuming(case) if name == "resume" else "",
        heading=chosen.title,
        lead=chosen.effect,
        button=chosen.title,
        danger=chosen.danger or (name == "resume" and case.state == CaseState.WITHDRAWN),
    )


@allow(Role.CASEWORKER)
def edit(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "overview")
    contact = case.safe_contact
    stored = {name: getattr(case, name) for name in details.EDITABLE}
    form = DetailsForm(posted(request), initial=stored | {"reach": contact.reach, "contact": contact.details})

    def act() -> None:
        # Only a choice that was made can lift "Do not contact me".
        values = form.cleaned_data | {"reach": form.cleaned_data["reach"] or contact.reach}
        details.edit(case, actor=request.user, **values)

    return ask(
        request,
        case,
        act,
        form=form,
        under="manage",
        on_record=True,
        done=_("Saved."),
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
        under="manage",
        done=_("The assignees were changed."),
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
        shown = {"heading": _("Receipt code"), "code": code, "address": address}
        return render(request, "cases/receipt.html", frame.context(request, case, "cases:manage") | shown)

    lead = _(
        "The code opens the client’s private page, so be sure that you are speaking to the client. "
        "Any earlier code stops working."
    )
    title = _("Issue a receipt code")
    return ask(request, case, act, under="manage", heading=title, lead=lead, button=title)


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
        under="manage",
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


@allow(Role.CASEWORKER)
def stop_mail(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    return ask(
        request,
        case,
        partial(subscription.turn_off, case, actor=request.user),
        done=_("Saved."),
        heading=_("Turn the neutral mail off"),
        lead=_("The address is forgotten. Only the client can turn it on again, on their private page."),
        button=_("Turn the neutral mail off"),
    )
