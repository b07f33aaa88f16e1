"""What the case pages share: the frame with its tabs, and the page that holds one form."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from cases.casework import conversation
from cases.models import Case
from protection.staff.signin.access_control import StaffRequest
from protection.web.forms import posted, submit

TABS = {
    "detail": _("Overview"),
    "takedowns:findings": _("Findings"),
    "takedowns:notices": _("Notices"),
    "photos": _("Photos"),
    "consents": _("Consents"),
    "messages": _("Messages"),
    "notes": _("Notes"),
    "timeline": _("Timeline"),
    "manage": _("Manage"),
}


def _full(page: str) -> str:
    """A page of this app, unless it names another."""
    return page if ":" in page else f"cases:{page}"


def tab(request: StaffRequest, case: Case, name: str, **context: Any) -> HttpResponse:
    tabs = [(page, label, reverse(_full(page), args=[case.pk])) for page, label in TABS.items()]
    unread = conversation.unread(case, request.user).count()
    return render(
        request,
        f"{_full(name).replace(':', '/')}.html",
        {"case": case, "tab": name, "tabs": tabs, "unread": unread, **context},
    )


def ask(
    request: StaffRequest,
    case: Case,
    act: Callable[[], object],
    *,
    form: forms.Form | None = None,
    back: str = "detail",
    done: str = "",
    template: str = "form",
    **context: Any,
) -> HttpResponse:
    """Shows a form, or just a button, and acts once it is valid. `act` may return a response of its own."""
    form = forms.Form(posted(request)) if form is None else form
    back_url = reverse(f"cases:{back}", args=[case.pk])

    def then() -> str:
        still_visible = Case.objects.visible_to(request.user).filter(pk=case.pk).exists()
        return back_url if still_visible else "cases:list"

    return submit(request, form, act, then=then, done=done) or render(
        request, f"cases/{template}.html", {"case": case, "form": form, "back": back_url, **context}
    )
