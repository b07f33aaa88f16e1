from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from protection.jobs.models import Clock


@pytest.fixture(autouse=True)
def at(db, monkeypatch, settings):
    """Sets the clock to a moment of 2030, such as "03-05 09:00" in Tokyo. The server ran until then."""
    settings.TIME_ZONE = "Asia/Tokyo"

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return cls.moment.astimezone(tz)

    def move(text, trusted=True):
        Stopped.moment = moment = datetime.fromisoformat(f"2030-{text}").replace(
            tzinfo=ZoneInfo("Asia/Tokyo")
        )
        if trusted:
            Clock.objects.update_or_create(pk=1, defaults={"seen_at": moment, "trusted_at": moment})
        return moment

    # Fields hold `timezone.now` itself as their default, so it is the class behind it that is replaced.
    monkeypatch.setattr(timezone, "datetime", Stopped)
    move("03-01 09:00")
    return move
