"""What a client's browser is remembered by: a cookie that ends with the browser, and little behind it."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from cases.casework import policy
from cases.client import unsent
from cases.intake import drafts
from cases.models import Case, Draft
from protection.organisation.models import Organisation
from protection.web.errors import CLIENT_PREFIXES
from protection.web.forms import posted, submit
from protection.web.security import ratelimit

DRAFT, CASE, RECEIPT = "client.draft", "client.case", "client.receipt"
# A phone that was put down must not stay open at this page.
IDLE_SECONDS = 20 * 60
# Generous, because many phones share one address, yet too few to fill a disk or a worklist.
POSTS_AN_HOUR = 300
HOUR = 3600

View = Callable[..., HttpResponse]


def public(view: View) -> View:
    @never_cache
    @wraps(view)
    def limited(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.method == "POST":
            ratelimit.check(request, "client", POSTS_AN_HOUR, HOUR)
        return view(request, **arguments)

    return limited


def page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    unsent.fill_in(request, context.get("form"))
    shared = {"organisation": Organisation.current(), **policy.public_texts(get_language())}
    return render(request, f"client/{template}.html", shared | context)


def ask(
    request: HttpRequest,
    act: Callable[[], object],
    done: str,
    *,
    form: forms.Form | None = None,
    back: str = "client:status",
    template: str = "step",
    **context: Any,
) -> HttpResponse:
    """Shows a form, or just a button, and acts once it is valid."""
    form = forms.Form(posted(request)) if form is None else form
    answer = submit(request, form, act, then=lambda: back, done=done)
    return answer or page(request, template, form=form, back=reverse(back), **context)


def remember(request: HttpRequest, name: str, value: str) -> None:
    if not request.user.is_authenticated:
        request.session.set_expiry(0)
    request.session[name] = [value, time.time()]


def recall(request: HttpRequest, name: str, seconds: float = IDLE_SECONDS) -> str | None:
    value, seen_at = request.session.get(name, (None, 0))
    if time.time() - seen_at > seconds:
        request.session.pop(name, None)
        return None
    request.session[name] = [value, time.time()]
    return value


def draft_of(request: HttpRequest) -> Draft | None:
    return drafts.find(recall(request, DRAFT, drafts.LIFETIME.total_seconds()))


def forget(request: HttpRequest) -> None:
    if draft := draft_of(request):
        drafts.discard(draft.pk)
    if not request.user.is_authenticated:
        request.session.flush()
    for name in (DRAFT, CASE, RECEIPT, unsent.KEY):
        request.session.pop(name, None)


def open_case(request: HttpRequest, case: Case) -> None:
    """By the code's hash, so that reissuing the code or erasing the case ends the visit."""
    # A cookie that somebody planted or copied earlier opens nothing.
    request.session.cycle_key()
    remember(request, CASE, case.receipt_hash)


def case_of(request: HttpRequest) -> Case | None:
    receipt_hash = recall(request, CASE)
    return Case.objects.filter(receipt_hash=receipt_hash).first() if receipt_hash else None


def with_case(view: View) -> View:
    @public
    @wraps(view)
    def opened(request: HttpRequest, **arguments: Any) -> HttpResponse:
        owner = request.session.get(CASE, [None])[0]
        if case := case_of(request):
            return view(request, case, **arguments)
        if request.method == "POST":
            unsent.keep(request, request.path, owner)
            closed = _(
                "This page had closed for your safety, so nothing was sent or changed. "
                "Enter your code, and you can go on where you were."
            )
            messages.warning(request, closed)
        return redirect("client:status")

    return opened


@public
@require_POST
def switch_language(request: HttpRequest) -> HttpResponse:
    """The page's own form is sent here, so that what was typed into it comes back."""
    if (path := request.GET.get("next", "")).startswith(CLIENT_PREFIXES):
        unsent.keep(request, path, request.session.get(CASE, [None])[0])
    request.POST = request.GET
    return set_language(request)


@never_cache
def leave(request: HttpRequest) -> HttpResponse:
    """The quick exit. It is a link, so that it needs no script and no form that could have expired."""
    forget(request)
    return HttpResponse(
        status=302, headers={"Location": iri_to_uri(policy.exit_url()), "Referrer-Policy": "no-referrer"}
    )
