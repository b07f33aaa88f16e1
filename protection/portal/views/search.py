"""The search box's results. What is typed is posted, so that it reaches no history and no log."""

import secrets
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cases.casework.filters import folded
from protection.portal import frame
from protection.portal.search import everything
from protection.portal.views.setup import SECTIONS
from protection.staff.roles import ANY_ROLE
from protection.staff.signin.access_control import StaffRequest, allow

# In the session, which is encrypted. A few are kept, so that two tabs and Back each show their own.
_KEPT = "portal.searches"
SEARCHES_KEPT = 5
SUGGESTIONS = 8
# One letter is in most names, and is on the way to something else.
SHORTEST_SUGGESTED = 2


def _found(request: StaffRequest, text: str) -> dict[str, Any]:
    entries = dict([*frame.MENU, *(entry for _title, listed in SECTIONS for entry in listed)])
    wanted = folded(text)
    named = [(name, label) for name, label in entries.items() if wanted and wanted in folded(str(label))]
    return {
        "results": everything.find(request.user, text),
        "pages": frame.links_for(request, named),
        "searched_for": text,
    }


@allow(*ANY_ROLE)
def results(request: StaffRequest) -> HttpResponse:
    kept: list[list[str]] = request.session.get(_KEPT, [])
    if request.method != "POST":
        text = next((text for mark, text in kept if mark == request.GET.get("s")), "")
        return render(request, "portal/search.html", _found(request, text))
    text = request.POST.get("q", "").strip()
    if request.htmx:
        if len(text) < SHORTEST_SUGGESTED:
            return HttpResponse()
        return render(request, "portal/suggestions.html", _found(request, text) | {"most": SUGGESTIONS})
    found = _found(request, text)
    if (hit := found["results"].sure_hit) and (hit.exact or not found["pages"]):
        return redirect(hit.url)
    mark = secrets.token_urlsafe(6)
    request.session[_KEPT] = [*kept, [mark, text]][-SEARCHES_KEPT:]
    return redirect(reverse("portal:search", query={"s": mark}))
