"""Imports a made-up ledger in one thread while another opens pages, as in the embedded mode."""

import csv
import io
import random
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from typing import Any

import django

django.setup()

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from cases.casework import lifecycle
from cases.models import Case
from protection.devtools.benchmarks.harness import subprocesses, write_locks
from protection.devtools.demo import setup
from protection.jobs import streams
from protection.runtime import installation
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.staff.signin import assurance
from takedowns.findings import imports
from takedowns.ledgers import uploads
from takedowns.models import Finding, Ledger

HEADINGS = (
    "相談者",
    "管理番号",
    "掲載URL",
    "送付先",
    "送付日",
    "結果",
    "削除日",
    "同意日",
    "終結",
    "未成年",
    "備考",
)
SITES = 300
ROWS_A_REQUEST = 5
# The addresses of the list that is added to one case, to compare with.
PLAIN_ROWS = 2000
IDLE_VIEWS = 15
# Between two views, as if five people were clicking.
PAUSE_SECONDS = 0.5

Timings = dict[str, list[float]]


def _era(day: date) -> str:
    return f"R{day.year - 2018}.{day.month}.{day.day}"


def _client_rows(number: int, size: int, chance: random.Random) -> Iterator[list[str]]:
    """Half of the clients are history only. One in 200 has a row that may show a minor."""
    consent = timezone.localdate() - timedelta(days=chance.randrange(60, 300 if number % 2 else 1500))
    for place in range(size):
        if place % ROWS_A_REQUEST == 0:
            site, sent = f"site{chance.randrange(SITES)}.test", consent + timedelta(days=chance.randrange(30))
        removed = chance.random() < 0.7
        outcome = ["削除済", _era(sent + timedelta(days=chance.randrange(20)))] if removed else ["未削除", ""]
        client = [f"相談者{number}", f"K-{number:05}", _era(consent), "×" if number % 2 else "○"]
        name, old_number, given, closed = [""] * 4 if place else client
        minor, note = "○" * (number % 200 == 0 and place == 1), "電話で経過を伝えた" * (place % 20 == 0)
        request = [f"https://{site}/post/{number}-{place}", f"abuse@{site}", _era(sent)]
        yield [name, old_number, *request, *outcome, given, closed, minor, note]


def ledger_file(clients: int, size: int) -> bytes:
    file, chance = io.StringIO(), random.Random(0)
    rows = (row for number in range(clients) for row in _client_rows(number, size, chance))
    csv.writer(file).writerows([HEADINGS, *rows])
    return file.getvalue().encode("cp932")


def _run_jobs() -> None:
    """No worker runs, so no finding is checked and nothing is fetched."""
    setup.work_through(streams.registry["jobs.casework"])


class _Colleague:
    """Opening a case appends to the audit log, so it waits for the write lock."""

    def __init__(self, staff: Staff, case: Case) -> None:
        self._browser = Client(headers={"host": "127.0.0.1"})
        self._browser.force_login(staff)
        session = self._browser.session
        assurance.note_password(session)
        session.save()
        self._pages = {
            "Today": reverse("portal:today"),
            "cases": reverse("cases:list"),
            "one case": reverse("cases:detail", args=[case.pk]),
        }

    def look(self, timings: Timings) -> None:
        for name, url in self._pages.items():
            began = time.perf_counter()
            if (status := self._browser.get(url).status_code) != 200:
                raise RuntimeError(f"{url} answered {status}")
            timings.setdefault(name, []).append(1000 * (time.perf_counter() - began))
            time.sleep(PAUSE_SECONDS)

    def during(self, work: Callable[[], object]) -> tuple[float, Timings]:
        def timed() -> float:
            began = time.perf_counter()
            work()
            return time.perf_counter() - began

        timings: Timings = {}
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(timed)
            while not working.done():
                self.look(timings)
            return working.result(), timings


def _summary(timings: Timings) -> dict[str, Any]:
    return {
        name: {"median": statistics.median(views), "slowest": max(views), "views": len(views)}
        for name, views in timings.items()
    }


def _add_plain(case: Case, actor: Staff) -> None:
    text = "\n".join(f"https://site{number % SITES}.test/other/{number}" for number in range(PLAIN_ROWS))
    imports.confirm(imports.preview(case, text, actor=actor), [], actor=actor)


def main(clients: int, size: int) -> None:
    installation.prepare()
    actor, data = setup.make_team()[Role.SUPERVISOR], ledger_file(clients, size)
    own, other = (lifecycle.register(name, adult=True, consents=setup.CONSENTS, actor=actor) for name in "AB")
    colleague, idle = _Colleague(actor, own), Timings()
    colleague.look({})
    preview, reading = colleague.during(lambda: uploads.preview(data, actor=actor))
    uploads.confirm(Ledger.objects.get(), adult=True, consents=setup.CONSENTS, may_be_minor=[], actor=actor)
    with write_locks.timed() as locks:
        job, writing = colleague.during(_run_jobs)
    if (count := Finding.objects.count()) != clients * size:
        raise RuntimeError(f"{count} of {clients * size} rows became findings.")
    for _view in range(IDLE_VIEWS):
        colleague.look(idle)
    plain, _timings = colleague.during(lambda: _add_plain(other, actor))
    subprocesses.answer(
        {
            "preview": preview,
            "job": job,
            "lock": locks.longest,
            "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
            "plain": PLAIN_ROWS / plain,
            "pages": {"preview": _summary(reading), "job": _summary(writing)},
            "idle": _summary(idle),
        }
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
