"""Deny by default: a page opens only if it states who may see it, or is on the list of public pages."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from protection.staff import presence
from protection.staff.models import Staff
from protection.staff.roles import Role

V = TypeVar("V", bound=Callable[..., Any])

# The client's own pages; the API checks its token itself.
PUBLIC_NAMESPACES = {"client", "api"}
PUBLIC_NAMES = {"account_login", "account_logout", "set_language"}


class StaffRequest(HttpRequest):
    """The type of a request that has passed the guard."""

    user: Staff
    htmx: Any


def allow(*roles: Role, fresh: bool = False) -> Callable[[V], V]:
    """States the roles that may open a view. With `fresh`, the password is asked for again."""

    def mark(view: V) -> V:
        view.__dict__.update(roles=roles, fresh=fresh)
        return view

    return mark


class Guard(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        match = request.resolver_match
        if match and (match.namespace in PUBLIC_NAMESPACES or match.view_name in PUBLIC_NAMES):
            return None
        if not isinstance(request.user, Staff):
            return redirect_to_login(request.get_full_path())
        presence.note_activity(request.session)
        if not request.user.has_role(*getattr(view, "roles", ())):
            raise PermissionDenied
        return None
