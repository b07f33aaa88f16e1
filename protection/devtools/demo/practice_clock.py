"""The demo's own date. It starts in the past, to make the history, and can be put forward.

Only `django.utils.timezone.now` is moved, by which the product dates and schedules all its work.
"""

from datetime import datetime, timedelta, tzinfo
from typing import Any

from django.conf import settings
from django.utils import timezone

from protection.jobs import clock


class _ShiftedTime(datetime):
    ahead = timedelta()

    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Any:
        return datetime.now(tz) + cls.ahead


def start(ago: timedelta) -> None:
    """Call it before anything is stored, so that time never runs backwards."""
    if not settings.PRACTICE:
        raise RuntimeError("Only a practice installation may have a date of its own.")
    _ShiftedTime.ahead = -ago
    # Models hold `timezone.now` itself as a default, so replacing the function would miss them.
    timezone.datetime = _ShiftedTime  # type: ignore[attr-defined]


def ahead() -> timedelta:
    """Of the real time. It is negative while the history is being made."""
    return _ShiftedTime.ahead


def advance(by: timedelta) -> None:
    _ShiftedTime.ahead += by
    clock.observe()
