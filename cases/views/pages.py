"""What the case pages share: a page under the tabs, and the page that holds one form."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from cases.access import note_read
from cases.models import Case
from cases.views import frame
from protection.staff.signin.access_control import StaffRequest
from protection.web.forms import posted, submit


def _full(page: str) -> str:
    """A page of this app, unless it names another."""
    return page if ":" in page else f"cases:{page}"


def tab(request: StaffRequest, case: Case, name: str, **context: Any) -> HttpResponse:
    """One of the pages in `frame.TABS`, drawn by the template of the same name."""
    page = _full(name)
    return render(request, f"{page.replace(':', '/')}.html", frame.context(request, case, page) | context)


def ask(
    request: StaffRequest,
    case: Case,
    act: Callable[[], object],
    *,
    form: forms.Form | None = None,
    back: str = "detail",
    under: str = "",
    on_record: bool = False,
    done: str = "",
    template: str = "form",
    **context: Any,
) -> HttpResponse:
    """Shows a form, or just a button, and acts once it is valid. `act` may return a response of its own.

    The page lies under the tab of `under`, or else of `back`. Its header names the client, so showing it is
    put on record, unless it is `on_record` already.
    """
    form = forms.Form(posted(request)) if form is None else form
    back_url = reverse(f"cases:{back}", args=[case.pk])

    def then() -> str:
        still_visible = Case.objects.visible_to(request.user).filter(pk=case.pk).exists()
        return back_url if still_visible else "cases:list"

    if answer := submit(request, form, act, then=then, done=done):
        return answer
    if not on_record:
        note_read("case.viewed", case, request.user, part="header")
    framed = frame.context(request, case, _full(under or back))
    return render(request, f"cases/{template}.html", framed | {"form": form, "back": back_url, **context})
