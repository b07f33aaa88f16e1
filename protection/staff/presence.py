"""What a staff session has proved, and how long ago. Pages and the live socket both ask here."""

import time
from datetime import timedelta

from allauth.account.authentication import AUTHENTICATION_METHODS_SESSION_KEY
from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase

from protection.staff.models import Staff

SEEN_AT = "staff.seen_at"
SECOND_FACTOR = "staff.second_factor"
# Spares a write on every click.
NOTE_ACTIVITY_SECONDS = 30
# How long the password counts as just typed.
FRESH = timedelta(minutes=5)


def note_activity(session: SessionBase) -> None:
    if time.time() - session.get(SEEN_AT, 0) > NOTE_ACTIVITY_SECONDS:
        session[SEEN_AT] = time.time()


def is_idle(session: SessionBase) -> bool:
    return time.time() - session.get(SEEN_AT, 0) > settings.IDLE_MINUTES * 60


def note_second_factor(session: SessionBase, staff: Staff) -> None:
    session[SECOND_FACTOR] = str(staff.pk)


def passed_second_factor(session: SessionBase, staff: Staff) -> bool:
    return settings.PRACTICE or session.get(SECOND_FACTOR) == str(staff.pk)


def is_fresh(session: SessionBase, within: timedelta = FRESH) -> bool:
    """Whether the password was typed just now, at sign-in or since."""
    records = session.get(AUTHENTICATION_METHODS_SESSION_KEY, [])
    since = time.time() - within.total_seconds()
    return any(record["method"] == "password" and record["at"] > since for record in records)
