"""What surrounds every page: the menu and the banners."""

from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext_lazy as _

from protection.core.hooks import Hook
from protection.organisation.models import Organisation
from protection.staff.models import Staff
from protection.staff.roles import Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Each receiver returns a warning that all staff must see, or None.
warnings: Hook[[], str | None] = Hook()

MENU = [
    ("portal:today", _("Today"), "inbox-stack"),
    ("cases:list", _("Cases"), "users"),
    ("matching:review", _("Review"), "eye"),
    ("takedowns:worklist", _("Worklist"), "queue-list"),
    ("takedowns:recipients", _("Recipients"), "at-symbol"),
    ("crawl:sources", _("Sources"), "globe-alt"),
    ("takedowns:reports", _("Reports"), "chart-bar"),
    ("audit_log", _("Audit log"), "clipboard-document-list"),
    ("operations:overview", _("Operations"), "signal"),
    ("portal:settings", _("Settings"), "cog-6-tooth"),
]


@dataclass(frozen=True)
class MenuLink:
    url: str
    label: "StrOrPromise"
    current: bool
    icon: str = ""


@cache
def _page(name: str) -> tuple[str, tuple[Role, ...]]:
    url = reverse(name)
    return url, getattr(resolve(url).func, "roles", ())


def url_for(user: object, name: str) -> str | None:
    """None unless this person's roles open the page."""
    url, roles = _page(name)
    return url if isinstance(user, Staff) and user.has_role(*roles) else None


def links_for(request: HttpRequest, entries: list[tuple[Any, ...]]) -> list[MenuLink]:
    return [
        MenuLink(url, label, request.path == url or (url != "/" and request.path.startswith(url)), *icon)
        for name, label, *icon in entries
        if (url := url_for(request.user, name))
    ]


def context(request: HttpRequest) -> dict[str, Any]:
    """Callables, so that a page which shows no menu pays for none."""
    return {
        "practice": settings.PRACTICE,
        "organisation_name": lambda: Organisation.current().name or "Protection",
        "menu": partial(links_for, request, MENU),
        "warnings": lambda: [warning for warning in warnings() if warning],
    }
