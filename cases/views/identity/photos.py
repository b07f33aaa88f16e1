"""Photos, the identity check and its approval."""

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from cases.access import case_for, read_case
from cases.forms.shared import PhotosForm
from cases.forms.staff import ApprovalForm, IdentityCheckForm
from cases.identity import identity_check, photos, term_approval
from cases.models import CaseState
from cases.views.pages import ask, tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import downloads
from protection.web.forms import posted


@allow(Role.CASEWORKER)
def gallery(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "photos")
    form = PhotosForm(posted(request), request.FILES or None)
    if form.keep_each(partial(photos.add, case, actor=request.user)):
        return redirect("cases:photos", case.pk)
    return tab(
        request,
        case,
        "photos",
        form=form,
        # Read first, so that a page which no longer listens shows the outcome of every check.
        checking=photos.awaiting_check(case).exists(),
        photos=case.photos.all(),
        lacking=photos.lacking_views(case),
        unattested=photos.unattested(case).exists(),
        approvable=photos.awaiting_approval(case).exclude(verified_by=request.user).exists(),
    )


@allow(Role.CASEWORKER)
def image(request: StaffRequest, case_id: UUID, photo_id: UUID) -> HttpResponse:
    photo = get_object_or_404(case_for(request.user, case_id).photos, pk=photo_id)
    return downloads.picture(photos.view(photo, actor=request.user))


@allow(Role.CASEWORKER)
def remove(request: StaffRequest, case_id: UUID, photo_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    photo = get_object_or_404(case.photos, pk=photo_id)
    return ask(
        request,
        case,
        partial(photos.remove, photo, actor=request.user),
        back="photos",
        heading=_("Remove this photo?"),
        lead=_("It is deleted, and the search no longer uses it."),
        photos=[photo],
        button=_("Remove the photo"),
        danger=True,
    )


@allow(Role.CASEWORKER)
def verify(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "photos")
    waiting = photos.unattested(case)
    form = IdentityCheckForm(posted(request), initial={"shown": [photo.pk for photo in waiting]})

    def act() -> None:
        data = form.cleaned_data
        identity_check.verify(
            case, data["method"], age_basis=data["age_basis"], photo_ids=data["shown"], actor=request.user
        )

    return ask(
        request,
        case,
        act,
        form=form,
        under="photos",
        on_record=True,
        done=_("The identity check is recorded."),
        heading=_("Identity check"),
        lead=_(
            "This prevents a search for somebody else’s face. First remove any photo that you are unsure of. "
            "Keep no copy of an identity document."
        ),
        photos=waiting,
        button=_("Record the identity check"),
    )


@allow(Role.SUPERVISOR)
def approve(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "photos")
    form = ApprovalForm(posted(request))

    def act() -> None:
        chosen, shown, seen = (form.cleaned_data[name] for name in ("chosen", "shown", "seen"))
        term_ids = form.cleaned_data["terms"]
        if "decline" in request.POST:
            identity_check.decline(case, shown, actor=request.user)
        elif "without_photos" in request.POST:
            identity_check.approve(
                case, without_photos=True, seen=seen, term_ids=term_ids, actor=request.user
            )
            messages.success(request, _("Approved. Copies and terms are searched for, and no face is."))
        else:
            left_out = set(shown) - set(chosen)
            identity_check.approve(
                case, photo_ids=chosen, leave_out=left_out, seen=seen, term_ids=term_ids, actor=request.user
            )
            messages.success(request, _("Approved. The search uses these photos from now on."))

    waiting = photos.awaiting_approval(case).select_related("verified_by")
    checked_it = case.state == CaseState.VERIFIED and case.verified_by_id == request.user.pk
    listed = identity_check.unapproved_watch_list(case, request.user)
    return ask(
        request,
        case,
        act,
        form=form,
        under="photos",
        on_record=True,
        template="approve",
        heading=_("Review and approve"),
        waiting=waiting.exclude(verified_by=request.user),
        own=checked_it or waiting.filter(verified_by=request.user).exists(),
        first=case.state == CaseState.VERIFIED and not checked_it,
        listed=len(listed),
        has_terms=term_approval.waiting().filter(case=case).exists(),
        terms=term_approval.waiting().filter(case=case, suspended=False).select_related("requested_by"),
        seen=identity_check.digest(listed),
        photos=photos.usable(case),
    )
