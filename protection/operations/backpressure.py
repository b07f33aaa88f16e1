"""Gives the flow controller its readings and engages the gear that it chooses. The scheduler runs it."""

import logging
import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from matching.crawl import handoff
from matching.crawl.models import Media
from matching.crawl.scratch import Area
from protection.jobs import clock
from protection.jobs.flow_control import current_gear
from protection.jobs.flow_control.controller import Controller, Gear, Reading
from protection.operations.readings import backlogs, machine, workers

logger = logging.getLogger(__name__)

STEP_SECONDS = 1
# While nothing is written, only the free memory and disk can change.
QUIET_STEP_SECONDS = 5
# Long enough to hold several batches.
THROUGHPUT_WINDOW = timedelta(seconds=5)
CONFIRM_SECONDS = 15


def read() -> Reading:
    now = timezone.now()
    analysed = Media.objects.filter(analysed_at__gt=now - THROUGHPUT_WINDOW).count()
    memory = [worker.memory_free for worker in workers.living() if worker.analysers]
    return Reading(
        backlog=handoff.waiting_images().filter(due_at__isnull=False, lease=None).count(),
        throughput=analysed / THROUGHPUT_WINDOW.total_seconds(),
        scratch=backlogs.scratch_share(Area.IMAGES),
        memory_free=min(memory) if memory and not settings.EMBEDDED else machine.memory_free(),
        # The scheduler's own, since it runs beside the data. A worker's disk holds nothing that grows.
        disk_free=machine.disk_free(),
    )


class Backpressure:
    def __init__(self) -> None:
        self._controller = Controller()
        self._stepped = self._confirmed = time.monotonic() - CONFIRM_SECONDS
        self._clock_read = 0.0
        self._has_engaged = False

    def _watch_clock(self) -> None:
        """By the wall clock, so that a jump either way is seen at once."""
        if abs((now := timezone.now().timestamp()) - self._clock_read) >= CONFIRM_SECONDS:
            clock.observe()
            self._clock_read = now

    def tick(self, *, quiet: bool = False) -> None:
        self._watch_clock()
        now = time.monotonic()
        if (seconds := now - self._stepped) < (QUIET_STEP_SECONDS if quiet else STEP_SECONDS):
            return
        self._stepped = now
        # Going on from the stored gear keeps two schedulers from pulling against each other.
        self._controller.gear = before = current_gear.current()
        gear = self._controller.step(read(), seconds) if settings.FLOW_CONTROL else Gear.STEADY
        # The embedded server knows without a row that its own scheduler runs.
        confirm = not self._has_engaged if settings.EMBEDDED else now - self._confirmed >= CONFIRM_SECONDS
        if gear is not before or confirm:
            current_gear.engage(gear)
            self._confirmed, self._has_engaged = now, True
        if gear is not before and {gear, before} & {Gear.SPARE, Gear.HALT}:
            logger.warning("The gear is now %s", gear.code)
