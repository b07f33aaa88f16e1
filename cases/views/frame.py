"""The header and the tabs that stand over every page of a case, its findings and notices too."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from cases.access import case_for
from cases.casework import conversation
from cases.models import Case, CaseState
from cases.neutral_mail import subscription
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class CaseTab:
    label: "StrOrPromise"
    # The section of the guide that explains it.
    help: str
    # By route. The first is the one that the tab opens.
    pages: dict[str, "StrOrPromise"]


@dataclass(frozen=True)
class TabLink:
    label: "StrOrPromise"
    url: str
    current: bool
    count: int = 0


PROGRESS_BARS = "cases/parts/long_actions.html"
STATE_TONES: dict[str, str] = {
    CaseState.NEW: "warn",
    CaseState.OPEN: "info",
    CaseState.VERIFIED: "info",
    CaseState.ACTIVE: "good",
    CaseState.PAUSED: "warn",
}

TABS = [
    CaseTab(_("Overview"), "case", {"cases:detail": _("Overview")}),
    CaseTab(
        _("Removal by site"),
        "findings",
        {
            "takedowns:sites": _("Sites"),
            "takedowns:findings": _("Findings"),
            "takedowns:notices": _("Notices"),
            "takedowns:mail_list": _("Mail"),
            "takedowns:spread": _("Spread"),
            "cases:terms": _("Personal details"),
            "takedowns:packs": _("Evidence packs"),
        },
    ),
    CaseTab(
        _("Search"),
        "search",
        {"matching:search": _("Coverage and settings"), "cases:photos": _("Photos")},
    ),
    CaseTab(
        _("Threats"),
        "threats",
        {"cases:threat": _("Checklist"), "takedowns:threat_screenshots": _("Screenshots")},
    ),
    CaseTab(
        _("Conversation"),
        "conversation",
        {
            "cases:messages": _("Messages"),
            "cases:notes": _("Notes and reminders"),
            "cases:timeline": _("Timeline"),
        },
    ),
    CaseTab(_("Manage"), "manage", {"cases:manage": _("Case and data"), "cases:consents": _("Consents")}),
]


def context(request: StaffRequest, case: Case, page: str) -> dict[str, Any]:
    """For a template that extends `cases/frame.html`. A page in no tab names the one it lies under."""
    counts = {"cases:messages": conversation.unread(case, request.user).count()}

    def link(name: str, label: "StrOrPromise", current: bool) -> TabLink:
        return TabLink(label, reverse(name, args=[case.pk]), current, counts.get(name, 0))

    opened = next(tab for tab in TABS if page in tab.pages)
    return {
        "case": case,
        "state_tone": STATE_TONES.get(case.state, ""),
        "tabs": [link(next(iter(tab.pages)), tab.label, tab is opened) for tab in TABS],
        "tab_pages": lambda: [link(name, label, name == page) for name, label in opened.pages.items()],
        "tab_help": opened.help,
        "mail_state": lambda: subscription.state(case),
    }


@allow(Role.CASEWORKER)
def progress(request: StaffRequest, case_id: UUID) -> HttpResponse:
    """The bars under the tabs reload themselves. They hold counts only, so a look is not put on record."""
    actions = case_for(request.user, case_id).long_actions.all()
    return render(request, PROGRESS_BARS, {"long_actions": actions, "source": request.path, "reloaded": True})
