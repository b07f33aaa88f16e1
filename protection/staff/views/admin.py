"""Account administration."""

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


@allow(Role.ADMIN)
def staff_list(request: StaffRequest) -> HttpResponse:
    form = forms.AccountFilter(request.GET)
    form.is_valid()  # a filter that is not valid is left out, and shows its error
    rows = Staff.objects.annotate(has_factor=Exists(factors.in_use().filter(user=OuterRef("pk"))))
    rows = rows.filter(username__icontains=accounts.normal_name(form.cleaned_data.get("q", "")))
    role = form.cleaned_data.get("role")
    found = [staff for staff in rows.order_by("-is_active", "username") if not role or role in staff.roles]
    return render(request, "staff/list.html", {"form": form, "page": page_of(request, found)})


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
    return render(request, "form_page.html", {"form": form, **page})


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
    return render(request, "staff/edit.html", {"form": form, "staff": staff, "tokens": held})


def _confirm(request: StaffRequest, staff: Staff, heading: str, lead: str) -> HttpResponse:
    context = {"heading": heading, "button": heading, "lead": lead % {"name": staff.username}, "form": ""}
    back = reverse("staff:edit", args=[staff.pk])
    return render(request, "form_page.html", {**context, "back": back, "danger": True})


@allow(Role.ADMIN, fresh=True)
def disable(request: StaffRequest, staff_id: UUID) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    if request.method != "POST":
        lead = _("%(name)s is signed out at once. Their tokens end, and their cases go to the supervisors.")
        return _confirm(request, staff, _("Disable the account"), lead)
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
        lead = _(
            "The password, second factors and tokens of %(name)s are removed, and you get a link to give "
            "them. Make sure that it is really they who are asking."
        )
        return _confirm(request, staff, _("Reset the sign-in"), lead)
    accounts.reset(staff, actor=request.user)
    return _show_link(request, staff)
