"""Frees the crawl from times that a clock which ran ahead has left in its rows."""

from datetime import timedelta

from django.utils import timezone

from matching.crawl.models import Census, Host, Media, Source
from protection.jobs import clock


def after_clock_put_back(by: timedelta) -> None:
    now = timezone.now()
    clock.bring_forward(Host.objects.all(), "not_before", by)
    Host.objects.filter(robots_at__gt=now).update(robots_at=None)
    clock.bring_forward(Census.objects.all(), "not_before", by)
    # The sweep for crops waits for it to be long ago.
    Media.objects.filter(analysed_at__gt=now).update(analysed_at=now)
    for field in ("pass_started_at", "last_pass_at"):
        Source.objects.filter(**{f"{field}__gt": now}).update(**{field: now})
