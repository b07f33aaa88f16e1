"""The list on Today, and the buttons that let time pass."""

import time
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.sessions.models import Session
from django.core.exceptions import BadRequest
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from protection.devtools.demo import practice_clock
from protection.devtools.demo.pages.tour import Tour
from protection.jobs import ledger
from protection.jobs.models import Lease
from protection.portal import checklist
from protection.staff.roles import ANY_ROLE, Role
from protection.staff.signin.access_control import StaffRequest, allow

SKIPS = {"day": timedelta(days=1), "week": timedelta(days=7)}
# Work in hand would lose its lease to the jump, so it is given this long to end.
IDLE_SECONDS = 10
# The checks that have fallen due go before the reminders.
FOLLOW_UP_AFTER = timedelta(seconds=5)

_tour: Tour


def install(tour: Tour) -> None:
    """Call it before the portal is loaded."""
    global _tour
    _tour = tour
    settings.ROOT_URLCONF = f"{__package__}.urls"
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__package__}.outside_links.middleware"]
    checklist.introductions.connect(_panel)


def _panel(request: StaffRequest) -> str:
    steps = _tour.steps(request.user)
    context = {
        "steps": steps,
        "current": None
        if steps and steps[-1].done
        else next((step for step in steps if not step.done), None),
        "addresses": "\n".join(_tour.addresses),
        "days_ahead": practice_clock.ahead().days,
    }
    return render_to_string("demo/tour.html", context, request)


@allow(*ANY_ROLE)
def panel(request: StaffRequest) -> HttpResponse:
    return HttpResponse(_panel(request))


@allow(Role.CASEWORKER)
@require_POST
def skip(request: HttpRequest) -> HttpResponse:
    if not (by := SKIPS.get(request.POST.get("skip", ""))):
        raise BadRequest
    give_up_at = time.monotonic() + IDLE_SECONDS
    while Lease.objects.exists() and time.monotonic() < give_up_at:
        time.sleep(0.05)
    Session.objects.update(expire_date=F("expire_date") + by)
    practice_clock.advance(by)
    ledger.enqueue("takedowns.follow_up", due_at=timezone.now() + FOLLOW_UP_AFTER)
    text = _("In the demo it is now %(day)s. The checks that have fallen due are running.")
    messages.success(request, text % {"day": timezone.localdate().isoformat()})
    return redirect("portal:today")
