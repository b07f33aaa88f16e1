"""The embedded workers, as after a night switched off: one slow host's findings are all overdue."""

import sys
import threading
import time
from datetime import timedelta
from ipaddress import ip_network
from itertools import count

import django

django.setup()

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from cases.casework import lifecycle
from cases.models import Case
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.benchmarks.programs import pipeline_site
from protection.devtools.demo import drawn_people, setup
from protection.jobs.models import Priority
from protection.runtime import embedded, installation
from protection.staff.models import Staff
from protection.staff.roles import Role
from takedowns.findings import actions
from takedowns.models import Finding, State

SLOW_SECONDS = 2.0
POLL_SECONDS = 0.02
GIVE_UP_SECONDS = 300


class SlowHost:
    """Delays the backlog's files, and counts the requests for them."""

    def __init__(self) -> None:
        self.most = 0
        self.begun: set[str] = set()
        # For each other file, how many of the backlog had begun when it was first asked for.
        self.begun_before: dict[str, int] = {}
        self._open, self._lock = 0, threading.Lock()

    def delay(self, path: str) -> None:
        if not path.startswith("/backlog/"):
            self.begun_before.setdefault(path, len(self.begun))
            return
        with self._lock:
            self.begun.add(path)
            self._open += 1
            self.most = max(self.most, self._open)
        time.sleep(SLOW_SECONDS)
        with self._lock:
            self._open -= 1


class Desk:
    def __init__(self, actor: Staff, host: SlowHost, slow_origin: str, other_origin: str) -> None:
        self.actor, self.host, self.slow_origin, self.other_origin = actor, host, slow_origin, other_origin
        self._numbers = count()

    def _case(self, *, urgent: bool) -> Case:
        consents = setup.CONSENTS
        return lifecycle.register("Practice", adult=True, consents=consents, actor=self.actor, urgent=urgent)

    @transaction.atomic
    def fall_behind(self, size: int) -> None:
        case = self._case(urgent=False)
        urls = (f"{self.slow_origin}/backlog/0/file/{number}" for number in range(size))
        actions.open_all(case, map(actions.NewLocation, urls))
        # All are first checks of the best rank that an ordinary case has.
        case.findings.update(due_at=timezone.now() - timedelta(hours=8), priority=Priority.NORMAL)

    def _first_check(self, origin: str, *, urgent: bool) -> dict[str, float]:
        case, path = self._case(urgent=urgent), f"/new/0/file/{next(self._numbers)}"
        with transaction.atomic():
            (finding,), _new = actions.open_all(case.locked(), [actions.NewLocation(origin + path)])
        began, begun = time.perf_counter(), len(self.host.begun)
        while not Finding.objects.filter(pk=finding.pk, state=State.LIVE).exists():
            if time.perf_counter() - began > GIVE_UP_SECONDS:
                raise RuntimeError("A first check did not see its picture in time.")
            time.sleep(POLL_SECONDS)
        return {"seconds": time.perf_counter() - began, "ahead": self.host.begun_before[path] - begun}

    def first_checks(self) -> dict[str, dict[str, float]]:
        return {
            "urgent, same host": self._first_check(self.slow_origin, urgent=True),
            "urgent, another host": self._first_check(self.other_origin, urgent=True),
            "ordinary, another host": self._first_check(self.other_origin, urgent=False),
        }


def main(backlog: int) -> None:
    installation.prepare()
    host = SlowHost()
    with pipeline_site.serving([drawn_people.portrait(0)], host.delay) as origin:
        # One server under two names is two hosts.
        other = origin.replace("127.0.0.1", "localhost")
        setup.confine_to(origin)
        settings.ONLY_ORIGINS.append(other)
        settings.ALLOWED_NETWORKS.append(ip_network("::1/128"))
        desk = Desk(setup.make_team()[Role.CASEWORKER], host, origin, other)
        embedded.start_workers()
        desk.first_checks()  # starts the process that decodes pictures
        alone = desk.first_checks()
        desk.fall_behind(backlog)
        while len(host.begun) < 2:
            time.sleep(POLL_SECONDS)
        subprocesses.answer([alone, desk.first_checks(), host.most])


if __name__ == "__main__":
    main(int(sys.argv[1]))
