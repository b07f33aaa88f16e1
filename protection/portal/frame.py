"""What surrounds every page: the menu and the banners."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from protection.core.hooks import Hook
from protection.organisation import details
from protection.portal.queue import badges
from protection.staff.models import Staff
from protection.staff.roles import Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Each receiver returns a warning that all staff must see, or None.
warnings: Hook[[], str | None] = Hook()

MENU = [
    ("portal:today", pgettext_lazy("page", "Today")),
    ("cases:list", _("Cases")),
    ("matching:review", _("Review")),
    ("takedowns:all_approval", _("Removal desk")),
    ("takedowns:inbox", _("Inbox")),
    ("takedowns:recipients", _("Recipients")),
    ("crawl:sources", _("Sources")),
    ("takedowns:reports", _("Reports")),
    ("audit_log", _("Audit log")),
    ("operations:overview", _("Operations")),
    ("portal:settings", _("Settings")),
]
_ICONS = {
    "portal:today": "inbox-stack",
    "cases:list": "users",
    "matching:review": "eye",
    "takedowns:all_approval": "paper-airplane",
    "takedowns:inbox": "envelope",
    "takedowns:recipients": "at-symbol",
    "crawl:sources": "globe-alt",
    "takedowns:reports": "chart-bar",
    "audit_log": "clipboard-document-list",
    "operations:overview": "signal",
    "portal:settings": "cog-6-tooth",
}
# Pages that belong to a link of the menu, though their addresses do not begin with its own.
_ELSEWHERE = {
    "portal:today": ("/worklist/",),
    "takedowns:all_approval": ("/sites/",),
    "cases:list": ("/findings/", "/notices/", "/imports/", "/ledgers/"),
    "portal:settings": ("/staff/", "/api/v1/docs/"),
}
_NO_BADGE = badges.Badge()


@dataclass(frozen=True)
class MenuLink:
    url: str
    label: "StrOrPromise"
    current: bool
    icon: str = ""
    badge: badges.Badge = _NO_BADGE


@cache
def _page(name: str) -> tuple[str, tuple[Role, ...]]:
    url = reverse(name)
    return url, getattr(resolve(url).func, "roles", ())


def url_for(user: object, name: str) -> str | None:
    """None unless this person's roles open the page."""
    url, roles = _page(name)
    return url if isinstance(user, Staff) and user.has_role(*roles) else None


def _is_under(path: str, name: str, url: str) -> bool:
    return path == url or path.startswith((*([] if url == "/" else [url]), *_ELSEWHERE.get(name, ())))


def links_for(request: HttpRequest, entries: list[tuple[str, Any]]) -> list[MenuLink]:
    return [
        MenuLink(url, label, _is_under(request.path, name, url), _ICONS.get(name, ""))
        for name, label in entries
        if (url := url_for(request.user, name))
    ]


def _menu(request: HttpRequest) -> list[MenuLink]:
    links = links_for(request, MENU)
    counts = badges.last_counted(request.user) if isinstance(request.user, Staff) else {}
    # One page may lie under another's address, and only the nearest is current.
    current = max((link.url for link in links if link.current), key=len, default="")
    return [
        replace(link, current=link.url == current, badge=counts.get(link.url, _NO_BADGE)) for link in links
    ]


def context(request: HttpRequest) -> dict[str, Any]:
    """Callables, so that a page which shows no menu pays for none."""
    return {
        "practice": settings.PRACTICE,
        "organisation_name": lambda: details.name() or "Protection",
        "menu": partial(_menu, request),
        "warnings": lambda: [warning for warning in warnings() if warning],
    }
