"""Each worker process says now and then that it is there, on which device, and what it has counted."""

import logging
import os
import socket
import threading
import time
from collections import deque
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from matching import engine
from matching.vision.errors import EngineError
from protection.jobs import meters, totals
from protection.jobs.models import Queue, Worker
from protection.operations import incidents
from protection.operations.readings import machine, workers

logger = logging.getLogger(__name__)

BEAT_SECONDS = 5
# With nothing counted it writes less often, since SQLite has one write lock.
IDLE_SECONDS = 15
RATE_SECONDS = 60
RATED = (meters.DONE, meters.FETCHED, meters.ANALYSIS)
WATCH_SECONDS = 60
DEVICE_RETRY_SECONDS = 30
FORGOTTEN_AFTER = timedelta(days=1)


class Presence:
    def __init__(self, queues: Iterable[Queue], *, serves_pages: bool = False) -> None:
        """A worker that also serves the pages tells them in memory, and writes only to hand in counts."""
        self._serves_pages = serves_pages
        self.queues = list(queues)
        # The embedded server is the only worker, so after a restart it replaces its own row.
        self.name = socket.gethostname()[:80] + ("" if settings.EMBEDDED else f":{os.getpid()}")
        self.analyses = not workers.ANALYSING.isdisjoint(self.queues)
        self.device = ""
        self._busy: dict[str, float] = {}
        self._recent: deque[tuple[float, meters.Counts]] = deque()
        self._since = time.monotonic()
        self._reported = -float("inf")

    def find_device(self) -> bool:
        """Loads the models, which may take minutes."""
        try:
            self.device = engine.analyser().device()
        except EngineError:
            self.device = workers.UNUSABLE
        return self.device != workers.UNUSABLE

    def report(self) -> None:
        now = time.monotonic()
        self._count_analysis()
        with meters.handing_in() as counts:
            if not counts and now - self._reported < IDLE_SECONDS:
                return
            facts = {
                "queues": self.queues,
                "device": self.device,
                "analysers": settings.ANALYSERS if self.analyses else 0,
                "rates": self._rates(counts, now),
                "gpus": machine.gpus() if self.analyses else [],
                "memory_free": machine.memory_free(),
                "disk_free": machine.disk_free(),
                "seen_at": timezone.now(),
            }
            report = Worker(name=self.name, **facts)
            if self._serves_pages:
                workers.note_own_worker(report)
            if counts or not self._serves_pages:
                with transaction.atomic():
                    report.save()
                    totals.add(counts)
        self._recent.append((now, counts))
        self._reported = now

    def _count_analysis(self) -> None:
        if self.analyses:
            for kind, seconds in engine.analyser().busy_seconds().items():
                meters.ANALYSIS.add(kind, amount=max(0, seconds - self._busy.get(kind, 0)))
                self._busy[kind] = seconds

    def _rates(self, latest: meters.Counts, now: float) -> dict[str, float]:
        while self._recent and self._recent[0][0] < now - RATE_SECONDS:
            self._since = self._recent.popleft()[0]
        rates: dict[str, float] = {}
        for counts in (*(counts for _at, counts in self._recent), latest):
            for meter in RATED:
                for labels, amount in meter.among(counts):
                    key = meter.key(*labels)
                    rates[key] = rates.get(key, 0) + amount / max(now - self._since, BEAT_SECONDS)
        return rates


def _keep_reporting(presence: Presence) -> None:
    """Casework workers also look for incidents. That is no job, as it must outlive the scheduler."""
    watched = time.monotonic()
    while True:
        try:
            # First, because a report cannot be written to a full disk.
            if Queue.CASEWORK in presence.queues and time.monotonic() - watched >= WATCH_SECONDS:
                watched = time.monotonic()
                incidents.watch()
                Worker.objects.filter(seen_at__lt=timezone.now() - FORGOTTEN_AFTER).delete()
            presence.report()
        except Exception as error:  # noqa: BLE001 - it must go on when the database is back
            logger.warning("This worker could not report: %s", type(error).__name__)
            connection.close()
        time.sleep(BEAT_SECONDS)


def _keep_trying_device(presence: Presence) -> None:
    """A GPU can also fail later, or come back."""
    while True:
        presence.find_device()
        time.sleep(DEVICE_RETRY_SECONDS)


def start(queues: Iterable[Queue]) -> None:
    presence = Presence(queues, serves_pages=settings.EMBEDDED)
    threading.Thread(target=_keep_reporting, args=[presence], name="presence", daemon=True).start()
    if presence.analyses:
        threading.Thread(target=_keep_trying_device, args=[presence], name="device", daemon=True).start()
