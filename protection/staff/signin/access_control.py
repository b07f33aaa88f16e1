"""Deny by default: a page opens only if it states who may see it, or is on the list of public pages."""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from django.contrib import auth, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from protection.staff.api.base import ApiView
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin import assurance, factors, held_downloads

V = TypeVar("V", bound=Callable[..., Any])

# The client's own pages.
PUBLIC_NAMESPACE = "client"
PUBLIC_NAMES = {
    "account_login",
    "account_logout",
    "mfa_authenticate",
    "staff:welcome",
    "set_language",
    "api:schema",
    "healthz",
    "readyz",
    "metrics",  # which checks a token of its own
}


class StaffRequest(HttpRequest):
    """The type of a request that has passed the guard."""

    user: Staff
    htmx: Any


def allow(*roles: Role, fresh: bool = False, enrolling: bool = False) -> Callable[[V], V]:
    """States the roles that may open a view. With `fresh`, the password is asked for again.

    A `fresh` view that answers with a file is also listed in `held_downloads.ROUTES`.
    `enrolling` opens the view to somebody who has yet to set up a second factor.
    """

    def mark(view: V) -> V:
        view.__dict__.update(roles=roles, fresh=fresh, enrolling=enrolling)
        return view

    return mark


def is_public(view_name: str) -> bool:
    return view_name in PUBLIC_NAMES or view_name.startswith(f"{PUBLIC_NAMESPACE}:")


def checks_its_token(view: Any) -> bool:
    return issubclass(getattr(view, "cls", object), ApiView)


class AccessControl(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_arguments: Any) -> HttpResponse | None:
        if checks_its_token(view) or (request.resolver_match and is_public(request.resolver_match.view_name)):
            return None
        staff, session = request.user, request.session
        if not isinstance(staff, Staff):
            return _detour(request, "account_login")
        if assurance.is_idle(session):
            auth.logout(request)
            messages.info(request, _("You were signed out because nothing happened for a while."))
            if request.method == "POST" and not held_downloads.is_download(request):
                messages.warning(request, _("What you just sent was not saved. Sign in, then do it again."))
            return _detour(request, "account_login", hold=held_downloads.is_download(request))
        if not assurance.is_background(request):
            assurance.note_activity(session)
        if not assurance.passed_second_factor(session, staff):
            if factors.of(staff).exists():
                # It was set up in another session. This one has shown only the password.
                auth.logout(request)
                return _detour(request, "account_login")
            if not getattr(view, "enrolling", False):
                return _go(request, reverse("staff:second_factor"))
        if not staff.has_role(*getattr(view, "roles", ())):
            raise PermissionDenied
        within = assurance.FRESH if request.method == "GET" else assurance.FRESH_FOR_A_FORM
        if getattr(view, "fresh", False) and not assurance.is_fresh(session, within):
            is_download = held_downloads.is_download(request)
            if request.method != "GET" and not is_download:
                messages.warning(
                    request, _("Nothing has been done yet. Enter your password, then do it again.")
                )
            return _detour(request, "account_reauthenticate", hold=is_download)
        return _resume_download(request) if request.method == "GET" else None


def _resume_download(request: HttpRequest) -> HttpResponse | None:
    if held_downloads.TICKET in request.GET:
        return _go(request, held_downloads.release(request))
    # Nothing is held for a visitor with no session, so signing in leads them straight to the file.
    if held_downloads.is_download(request) and held_downloads.is_sign_in_page(_referring_page(request)):
        return _go(request, held_downloads.hold(request, "/"))
    held_downloads.offer(request)
    return None


def _referring_page(request: HttpRequest) -> str:
    """An address on this server, whatever the header says."""
    try:
        referrer = urlsplit(request.headers.get("Referer", ""))
    except ValueError:
        return "/"
    page = referrer._replace(scheme="", netloc="", fragment="").geturl()
    return page if page.startswith("/") and url_has_allowed_host_and_scheme(page, None) else "/"


def _detour(request: HttpRequest, name: str, *, hold: bool = False) -> HttpResponse:
    """Leads back to this page afterwards or, from a form or a part of a page, to the page that held it.

    With `hold`, the request is for a file, which the page that asked for it then fetches.
    """
    back = request.get_full_path()
    if hold:
        page = _referring_page(request)
        back = held_downloads.hold(request, "/" if held_downloads.is_sign_in_page(page) else page)
    elif request.method != "GET" or "HX-Request" in request.headers:
        back = _referring_page(request)
    return _go(request, f"{reverse(name)}?{urlencode({'next': back}, safe='/')}")


def _go(request: HttpRequest, url: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        # htmx would put the page that a redirect leads to inside the present one.
        return HttpResponse(status=401, headers={"HX-Redirect": url})
    return HttpResponseRedirect(url)
