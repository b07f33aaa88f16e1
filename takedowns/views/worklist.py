"""The worklist's own addresses. Each answers with its part of the queue."""

from django.http import HttpResponse
from django.urls import resolve, reverse

from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from takedowns.reports.worklist import DUE, Need


def _queue(request: StaffRequest, **defaults: str) -> HttpResponse:
    """The queue draws on every app, so it lies above this one and is reached by its route."""
    query = request.GET.copy()
    query.pop("need", None)
    for name, value in defaults.items():
        query.setdefault(name, value)
    request.GET = query  # type: ignore[assignment]
    return resolve(reverse("portal:today")).func(request)


@allow(Role.CASEWORKER)
def work(request: StaffRequest) -> HttpResponse:
    if need := next((each for each in Need if str(each.value) == request.GET.get("need")), None):
        return _queue(request, view="removal" if need in DUE else "waiting", kind=need.name.lower())
    return _queue(request, view="removal")


@allow(Role.CASEWORKER)
def all_backlogs(request: StaffRequest) -> HttpResponse:
    return _queue(request, view="removal", kind="unrequested")
