"""The list of cases, and registering a client."""

from functools import cache
from typing import Any

from django.conf import settings
from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from cases.casework import filters, lifecycle, long_actions
from cases.consent import wordings
from cases.forms.staff import FilterForm, RegisterForm
from cases.models import Case, CaseState, ConsentKind
from cases.team import caseload
from cases.views import frame
from protection.audit import listings
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on, typed
from protection.web.paging import page_of
from protection.web.tags import age

SEARCHED_TEXT = "cases.searched_text"
SHOWN = (
    "reference",
    "state",
    "display_name",
    "contact",
    "urgent",
    "legal_hold",
    "created_at",
    "verified_at",
    "erasure_requested_at",
)


def _page(request: StaffRequest, found: QuerySet[Case] | filters.Matches, sort: str) -> Page[Any]:
    cases = found.cases if isinstance(found, filters.Matches) else found
    cases = cases.prefetch_related(None).only(*SHOWN)
    if isinstance(found, filters.Matches):
        ids = found.ids
    elif sort:
        ids = list(cases.values_list("pk", flat=True))
    else:
        return page_of(request, cases)
    page = page_of(request, caseload.in_order(ids, cases, sort) if sort else ids)
    loaded = cases.order_by().in_bulk(list(page))
    page.object_list = [loaded[pk] for pk in page if pk in loaded]
    return page


def _number(count: int) -> SafeString:
    return SafeString(f"{count:,}" if count else '<span class="nil">0</span>')


def _rows(cases: list[Case]) -> list[dict[str, object]]:
    """Ready to print. In fifty rows, tags and filters would cost more than the queries."""
    listed, today, zone = reverse("cases:list"), timezone.localdate(), timezone.get_current_timezone()
    in_words = cache(age)

    @cache
    def tags(state: str, **flags: bool) -> SafeString:
        shown = {"label": CaseState(state).label, "tone": frame.STATE_TONES.get(state, "")}
        return render_to_string("cases/parts/state.html", shown | flags)

    def row(standing: caseload.CaseStanding) -> dict[str, object]:
        case = standing.case
        to_erase = bool(case.erasure_requested_at)
        return {
            "url": SafeString(f"{listed}{case.pk}/"),
            "reference": case.reference,
            "name": case.display_name,
            "state": tags(case.state, urgent=case.urgent, held=case.legal_hold, to_erase=to_erase),
            "up": _number(standing.up),
            "removed": _number(standing.removed),
            "waiting": _number(standing.waiting),
            "contact": in_words(standing.last_contact.astimezone(zone).date()),
            "unread": standing.unread,
            "no_contact": not case.may_be_contacted,
            "due": in_words(standing.due_on),
            "is_due": standing.due_on is not None and standing.due_on <= today,
            "assignees": ", ".join(standing.assignees) or "—",
            "opened": SafeString(case.created_at.astimezone(zone).date().isoformat()),
        }

    return [row(standing) for standing in caseload.standings(cases)]


@allow(Role.CASEWORKER)
def case_list(request: StaffRequest) -> HttpResponse:
    """A search is posted and kept in the session, which is encrypted. In the address it would reach logs."""
    if request.method == "POST":
        query = typed(request)
        request.session[SEARCHED_TEXT] = "".join(query.pop("q", []))
        query["searched"] = "1"
        return redirect(f"{request.path}?{query.urlencode()}")
    query = request.GET.copy()
    if "searched" in query:
        query["q"] = request.session.get(SEARCHED_TEXT, "")
    form = FilterForm(query)
    chosen = dict(form.cleaned_data) if form.is_valid() else {}
    sort = chosen.pop("sort", "")
    sort = sort if sort.removeprefix("-") in caseload.ORDERS else ""
    filtered = any(chosen.values())
    text = chosen.pop("q", "")
    page = _page(request, filters.find(request.user, text=text, **chosen), sort)
    cases = list(page)
    shown = [case.pk for case in cases]
    listings.record("cases.listed", shown, actor=request.user, count=len(shown), searched=bool(text))
    context = {
        "form": form,
        "page": page,
        "rows": _rows(cases),
        "sort": sort,
        "clear": request.path if filtered else "",
        "erasures": long_actions.erasures(),
    }
    return render(request, "cases/list.html", context)


@allow(Role.CASEWORKER)
def erasures(request: StaffRequest) -> HttpResponse:
    """The list's progress bars, which reload themselves and name no case."""
    context = {"long_actions": long_actions.erasures(), "source": request.path, "reloaded": True}
    return render(request, frame.PROGRESS_BARS, context)


@allow(Role.CASEWORKER)
def register(request: StaffRequest) -> HttpResponse:
    form = RegisterForm(posted(request), initial={"language": get_language()})
    if form.is_valid():
        with refusals_on(form, "adult"):
            return redirect("cases:detail", lifecycle.register(**form.cleaned_data, actor=request.user).pk)
    texts = [
        (language, name, [(kind.label, wordings.current(kind, language)) for kind in ConsentKind])
        for language, name in settings.LANGUAGES
    ]
    context = {"heading": _("Register a client"), "button": _("Open the case"), "back": reverse("cases:list")}
    return render(request, "cases/register.html", {"form": form, "texts": texts, **context})
