"""A host's request rate, kept across threads, processes and machines.

A worker books a stretch of the host's time in the database, then spends it from memory.
"""

import threading
from collections.abc import Callable
from datetime import UTC, datetime

from django.db import transaction
from django.utils import timezone

from matching.crawl.models import Host
from protection.jobs import clock

# One database write buys this many seconds of requests.
STRETCH_SECONDS = 1.0
# Nobody waits longer for a turn while holding a worker.
LONGEST_WAIT_SECONDS = 65.0


class Postponed(Exception):
    """The request was not made, through no fault of its own. It is tried again later."""


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class Pacer:
    """Any thread may `wait`. Only the thread that made it uses the database, and must `tend` it often."""

    def __init__(self, host_id: int, notify: Callable[[], None] = lambda: None) -> None:
        self._host = Host.objects.filter(pk=host_id)
        self._notify = notify
        self._owner = threading.get_ident()
        self._changed = threading.Condition()
        self._next = self._end = 0.0
        self._wanted = 0.0  # the longest gap that a waiting thread needs booked
        self._held_until = 0.0
        self._latest = timezone.now().timestamp()
        self.stopped = False

    def _now(self) -> float:
        """If the clock was put back, the moments kept here go back with it."""
        with self._changed:
            now = timezone.now().timestamp()
            if (back := self._latest - now) > clock.TOLERANCE.total_seconds():
                self._next, self._end = max(0, self._next - back), 0.0
                self._held_until = max(0, self._held_until - back)
            self._latest = now
            return now

    @property
    def delay(self) -> float:
        """Seconds until the next request could go."""
        now = self._now()
        return max(0.0, self._next - now)

    def wait(self, gap: float) -> None:
        """Returns when a request may go. The next one then goes `gap` seconds later at the earliest."""
        with self._changed:
            while not self.stopped:
                now = self._now()
                if self._next > now:
                    self._changed.wait(self._next - now)
                elif now + gap <= self._end:
                    self._next = now + gap
                    return
                else:
                    self._wanted = max(self._wanted, gap)
                    if threading.get_ident() == self._owner:
                        self.tend()
                    else:
                        self._notify()
                        self._changed.wait()
        raise Postponed

    def tend(self) -> None:
        if not (gap := self._wanted) or self.stopped:
            return
        with transaction.atomic():
            booked = self._host.select_for_update().values_list("not_before", flat=True).get().timestamp()
            # If the last booking is ours, the new one simply goes on from it.
            start = max(self._now(), self._next if _moment(booked) == _moment(self._end) else booked)
            if start - self._now() > LONGEST_WAIT_SECONDS:
                self.back_off(0)
                return
            end = _moment(start + gap + STRETCH_SECONDS)
            self._host.update(not_before=end)
        with self._changed:
            self._next, self._end, self._wanted = max(self._next, start), end.timestamp(), 0.0
            self._changed.notify_all()

    def back_off(self, seconds: float) -> None:
        """Stops this worker's requests at once, and, after `close`, everybody's for that long."""
        with self._changed:
            until = self._now() + seconds
            self._held_until = max(self._held_until, until)
            self.stopped = True
            self._changed.notify_all()

    def close(self) -> None:
        """Gives back what was booked and not used."""
        self.back_off(0)
        if self._end:
            self._host.filter(not_before=_moment(self._end)).update(not_before=_moment(self._next))
        until = _moment(self._held_until)
        self._host.filter(not_before__lt=until).update(not_before=until)
