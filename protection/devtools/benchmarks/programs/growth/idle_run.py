"""Adds up an idle server's day: its rest, and each periodic write, which is brought forward and measured."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

import django

django.setup()

from django.db import connection
from django.utils import timezone

from protection.devtools.benchmarks.harness import served, subprocesses
from protection.jobs import clock, ledger, streams
from protection.jobs.models import Clock, Job
from protection.operations import worker_reports

DAY = timedelta(days=1)
# Time to flush this process's own write, so that the server is charged in full for each page that it touches.
NOTICE = timedelta(seconds=3)


def _wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.2)


def _usage(server: served.RunningServer) -> served.Usage:
    used = server.usage()
    if connection.vendor == "sqlite":
        return used
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_wal_lsn() - '0/0'")
        return replace(used, written=used.written + int(cursor.fetchone()[0]))


def _cost(server: served.RunningServer, wait: Callable[[], None]) -> served.Usage:
    os.sync()
    before = _usage(server)
    wait()
    return _usage(server).since(before)


def _jobs_done(names: list[str]) -> None:
    later = timezone.now() + NOTICE
    _wait_until(lambda: not Job.objects.filter(repeats=True, name__in=names, due_at__lte=later).exists())
    time.sleep(worker_reports.BEAT_SECONDS + 1)  # for the counts to be handed in


def _periodic(server: served.RunningServer) -> Iterator[tuple[timedelta, served.Usage]]:
    """Jobs with one period run together, since they all first ran at the start."""
    jobs = defaultdict(list)
    for name in Job.objects.filter(repeats=True).values_list("name", flat=True):
        jobs[ledger.rest_of(name)].append(name)
    for period, names in jobs.items():
        Job.objects.filter(repeats=True, name__in=names).update(due_at=timezone.now() + NOTICE)
        yield period, _cost(server, partial(_jobs_done, names))
    # Last, so that the next one falls after the rest that follows.
    stale = timezone.now() - clock.STORE_EVERY + NOTICE
    Clock.objects.update(seen_at=stale, trusted_at=stale)
    stored = Clock.objects.filter(seen_at__gt=stale).exists
    yield clock.STORE_EVERY, _cost(server, partial(_wait_until, stored))


def main(window: int) -> None:
    filling = [sys.executable, "-m", f"{__package__}.idle_fill_run"]
    holds = json.loads(subprocess.run(filling, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
    with served.running(subprocesses.THIS_CHECKOUT, {}) as server:
        time.sleep(served.SETTLE_SECONDS)
        _wait_until(lambda: not streams.pending_count())
        periodic = list(_periodic(server))
        rest = _cost(server, partial(time.sleep, window))
    # The time that an event took is not rest as well.
    resting = DAY.total_seconds() - sum(DAY / period * used.seconds for period, used in periodic)
    day = [(resting / rest.seconds, rest), *((DAY / period, used) for period, used in periodic)]
    subprocesses.answer(
        {
            "holds": holds,
            "cpu_seconds": sum(times * used.cpu_seconds for times, used in day),
            "written": sum(times * used.written for times, used in day),
        }
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
