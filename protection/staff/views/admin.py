"""Account administration."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from protection.staff import forms
from protection.staff.administration import accounts, invitations
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin import factors
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from protection.web.paging import page_of


@dataclass(frozen=True)
class AccountQuestion:
    """Asked before an account loses its access: in a dialog, or on the action's own page."""

    name: str
    action: str
    heading: str
    lead: str


def _ask_disable(staff: Staff) -> AccountQuestion:
    lead = _(
        "%(name)s is signed out at once. Their tokens are revoked, and their cases go to the supervisors."
    )
    action = reverse("staff:disable", args=[staff.pk])
    return AccountQuestion("disable", action, _("Disable the account"), lead % {"name": staff.username})


def _ask_reset(staff: Staff) -> AccountQuestion:
    lead = _(
        "The password, second factors and tokens of %(name)s are removed, and you get a link to give "
        "them. Make sure that the request really came from them."
    )
    action = reverse("staff:reset", args=[staff.pk])
    return AccountQuestion("reset", action, _("Reset the sign-in"), lead % {"name": staff.username})


def _state(staff: Staff, has_factor: bool) -> tuple[str, str]:
    """A status's tone and words."""
    if not staff.is_active:
        return "bad", _("Account disabled")
    if not staff.has_usable_password():
        return "warn", _("No password yet")
    if not has_factor and not settings.PRACTICE:
        return "warn", _("No second factor yet")
    return "good", _("In use")


@allow(Role.ADMIN)
def staff_list(request: StaffRequest) -> HttpResponse:
    form = forms.AccountFilter(request.GET)
    form.is_valid()  # a filter that is not valid is left out, and shows its error
    rows = Staff.objects.annotate(has_factor=Exists(factors.in_use().filter(user=OuterRef("pk"))))
    if name := accounts.normal_name(form.cleaned_data.get("q", "")):
        rows = rows.filter(username__icontains=name)
    role = form.cleaned_data.get("role")
    found = [staff for staff in rows.order_by("-is_active", "username") if not role or role in staff.roles]
    page, labels = page_of(request, found), {role: str(role.label) for role in Role}
    shown = [
        (
            staff,
            " · ".join(labels[role] for role in labels if role in staff.roles),
            *_state(staff, staff.has_factor),
        )
        for staff in page
    ]
    return render(request, "staff/list.html", {"form": form, "page": page, "rows": shown})


def _show_link(request: StaffRequest, staff: Staff) -> HttpResponse:
    path = invitations.issue(staff)
    link = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    return render(
        request, "staff/link.html", {"staff": staff, "link": link, "days": invitations.LIFETIME.days}
    )


@allow(Role.ADMIN, fresh=True)
def add(request: StaffRequest) -> HttpResponse:
    form = forms.NewAccount(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return _show_link(request, accounts.create(**form.cleaned_data, actor=request.user))
    page = {"heading": _("Add an account"), "button": _("Add the account"), "back": reverse("staff:list")}
    return render(
        request, "form_page.html", {"form": form, "help": "admin", "back_label": _("Staff accounts"), **page}
    )


@allow(Role.ADMIN, fresh=True)
def edit(request: StaffRequest, staff_id: UUID) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    form = forms.Account(posted(request), initial={"email": staff.email, "roles": staff.roles})
    if form.is_valid():
        with refusals_on(form):
            accounts.change(staff, **form.cleaned_data, actor=request.user)
            messages.success(request, _("Saved."))
            return redirect("portal:today" if staff == request.user else "staff:list")
    held = staff.tokens.filter(expires_at__gt=timezone.now()).order_by("-created_at")
    questions = [_ask_disable(staff)] if staff.is_active else []
    if staff.is_active and staff != request.user:
        questions.append(_ask_reset(staff))
    context = {"form": form, "staff": staff, "tokens": held, "questions": questions}
    return render(request, "staff/edit.html", context)


def _confirm(request: StaffRequest, staff: Staff, question: AccountQuestion) -> HttpResponse:
    context = {"heading": question.heading, "button": question.heading, "lead": question.lead, "form": ""}
    back = reverse("staff:edit", args=[staff.pk])
    return render(request, "form_page.html", {**context, "back": back, "danger": True, "help": "admin"})


@allow(Role.ADMIN, fresh=True)
def disable(request: StaffRequest, staff_id: UUID) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    if request.method != "POST":
        return _confirm(request, staff, _ask_disable(staff))
    accounts.disable(staff, actor=request.user)
    messages.success(request, _("The account is disabled."))
    return redirect("staff:list")


@allow(Role.ADMIN, fresh=True)
@require_POST
def enable(request: StaffRequest, staff_id: UUID) -> HttpResponse:
    accounts.enable(get_object_or_404(Staff, pk=staff_id), actor=request.user)
    messages.success(request, _("The account is enabled."))
    return redirect("staff:list")


@allow(Role.ADMIN, fresh=True)
def reset(request: StaffRequest, staff_id: UUID) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    if request.method != "POST":
        return _confirm(request, staff, _ask_reset(staff))
    accounts.reset(staff, actor=request.user)
    return _show_link(request, staff)
