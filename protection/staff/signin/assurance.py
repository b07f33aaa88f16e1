"""What a staff session has proved, and how long ago. Pages and the live socket both ask here."""

import time
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest

from protection.staff.models import Staff

SEEN_AT = "staff.seen_at"
PASSWORD_AT = "staff.password_at"
SECOND_FACTOR = "staff.second_factor"
# Spares a write on every click.
NOTE_ACTIVITY_SECONDS = 20
# How long the password counts as just typed.
FRESH = timedelta(minutes=5)
# Longer for sending a form, so that what was typed into one that opened in time is not lost.
FRESH_FOR_A_FORM = timedelta(minutes=15)


def is_background(request: HttpRequest) -> bool:
    """A live refresh, or a picture that one brought in, says nothing about whether anybody is there."""
    headers = request.headers
    return request.method in ("GET", "HEAD") and (
        "HX-Request" in headers
        or headers.get("Sec-Fetch-Dest", "document") != "document"
        or headers.get("Accept", "").startswith("image/")
    )


def _seconds_since(session: SessionBase, moment: str) -> float:
    """A moment that lies ahead, because the clock was put back, must not stay recent until it comes."""
    return abs(time.time() - session.get(moment, 0))


def note_activity(session: SessionBase) -> None:
    if _seconds_since(session, SEEN_AT) > NOTE_ACTIVITY_SECONDS:
        session[SEEN_AT] = time.time()


def is_idle(session: SessionBase) -> bool:
    return _seconds_since(session, SEEN_AT) > settings.IDLE_MINUTES * 60


def note_second_factor(session: SessionBase, staff: Staff) -> None:
    session[SECOND_FACTOR] = str(staff.pk)


def passed_second_factor(session: SessionBase, staff: Staff) -> bool:
    return settings.PRACTICE or session.get(SECOND_FACTOR) == str(staff.pk)


def note_password(session: SessionBase) -> None:
    session[PASSWORD_AT] = session[SEEN_AT] = time.time()


def is_fresh(session: SessionBase, within: timedelta = FRESH) -> bool:
    """Whether the password was typed just now, at sign-in or since."""
    return _seconds_since(session, PASSWORD_AT) < within.total_seconds()
