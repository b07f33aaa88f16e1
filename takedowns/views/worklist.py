"""The worklist."""

from itertools import accumulate
from typing import Any

from django.core.paginator import Page
from django.http import HttpResponse
from django.shortcuts import render

from protection.audit import listings
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.vault import keys
from protection.web.paging import page_of, page_of_counted
from takedowns.reports import worklist
from takedowns.reports.worklist import Need

# A page of their own lists them all.
BACKLOGS_SHOWN = 20


def _page_of_notices(request: StaffRequest, counts: dict[Need, int]) -> Page[Any]:
    """Only the needs that reach this page are sorted: the later ones hold most of the notices."""
    total = sum(counts.values())
    last = page_of(request, range(total)).end_index()
    befores = accumulate(counts.values(), initial=0)
    needs = [need for need, before in zip(counts, befores, strict=False) if before < last]
    return page_of_counted(request, worklist.notices(request.user, needs).for_list(), total)


@allow(Role.CASEWORKER)
def work(request: StaffRequest) -> HttpResponse:
    need = next((each for each in Need if str(each.value) == request.GET.get("need")), None)
    needs, counts = [need] if need else worklist.DUE, worklist.counts(request.user)
    page = _page_of_notices(request, {each: count for each, count in counts.items() if each in needs})
    first = list(worklist.needy(request.user)[: BACKLOGS_SHOWN + 1])
    cases = dict.fromkeys([*worklist.came_back(request.user), *first[:BACKLOGS_SHOWN]])
    backlogs = worklist.backlogs(list(cases))
    shown = [*(notice.case_id for notice in page), *(each.case.pk for each in backlogs)]
    keys.preload(shown)
    listings.record("worklist.viewed", shown, actor=request.user, count=len(page))
    context = {
        "need": need,
        "counts": counts.items(),
        "page": page,
        "rows": [(notice, Need(notice.need), notice.need in worklist.URGENT) for notice in page],
        "backlogs": backlogs,
        "more_backlogs": len(first) > BACKLOGS_SHOWN,
    }
    return render(request, "takedowns/worklist.html", context)


@allow(Role.CASEWORKER)
def all_backlogs(request: StaffRequest) -> HttpResponse:
    page = page_of(request, worklist.needy(request.user))
    keys.preload(case.pk for case in page)
    listings.record("worklist.viewed", [case.pk for case in page], actor=request.user, count=len(page))
    return render(
        request, "takedowns/backlogs.html", {"page": page, "backlogs": worklist.backlogs(list(page))}
    )
