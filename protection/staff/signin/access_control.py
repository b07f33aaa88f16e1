"""Deny by default: a page opens only if it states who may see it, or is on the list of public pages."""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from django.contrib import auth, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from protection.staff.api.base import ApiView
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin import assurance, factors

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
            if request.method == "POST":
                messages.warning(request, _("What you just sent was not saved. Sign in, then do it again."))
            return _detour(request, "account_login")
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
            if request.method != "GET":
                messages.warning(
                    request, _("Nothing has been done yet. Give your password, then do it again.")
                )
            return _detour(request, "account_reauthenticate")
        return None


def _detour(request: HttpRequest, name: str) -> HttpResponse:
    """Leads back to this page afterwards or, from a form or a part of a page, to the page that held it."""
    back = request.get_full_path()
    if request.method != "GET" or "HX-Request" in request.headers:
        try:
            referrer = urlsplit(request.headers.get("Referer", ""))
            back = referrer._replace(scheme="", netloc="").geturl() or "/"
        except ValueError:
            back = "/"
    return _go(request, f"{reverse(name)}?{urlencode({'next': back}, safe='/')}")


def _go(request: HttpRequest, url: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        # htmx would put the page that a redirect leads to inside the present one.
        return HttpResponse(status=401, headers={"HX-Redirect": url})
    return HttpResponseRedirect(url)
