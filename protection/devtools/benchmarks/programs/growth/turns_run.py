"""Times the lease of the next check, past a busy host's backlog, as the findings grow."""

import statistics
import sys
import time
from datetime import timedelta
from uuid import UUID

import django

django.setup()

from django.db import connection, transaction
from django.utils import timezone

from cases.casework import lifecycle
from cases.models import Case
from protection.devtools.benchmarks.harness import subprocesses
from protection.devtools.demo import setup
from protection.jobs import dispatch, streams
from protection.jobs.models import Lease, Priority
from protection.runtime import installation
from protection.staff.roles import Role
from takedowns.checks import schedule
from takedowns.models import Finding

SITES = 1000
BUSY_SITE = "busy"
ROUNDS = 15
_VARIED = ("id", "page_key", "site_key", "due_at", "priority")


@transaction.atomic
def _fill(case: Case, numbers: range) -> None:
    """Plain SQL, because making a million rows as models takes a quarter of an hour."""
    now, fields = timezone.now(), {field.name: field for field in Finding._meta.local_concrete_fields}
    model = Finding(case=case, page_url="https://site.invalid/")
    alike = [field for name, field in fields.items() if name not in _VARIED]
    rest = [field.get_db_prep_save(field.pre_save(model, True), connection) for field in alike]
    overdue, tomorrow = (
        fields["due_at"].get_db_prep_save(now + timedelta(hours=hours), connection) for hours in (-8, 24)
    )

    def row(number: int) -> list[object]:
        line = (BUSY_SITE, overdue, int(Priority.NORMAL))
        if number % 2:
            line = (
                f"{number // 2 % SITES:04}",
                tomorrow if number > 1 else overdue,
                int(Priority.BACKGROUND),
            )
        return [fields["id"].get_db_prep_save(UUID(int=number), connection), f"{number:09}", *line, *rest]

    columns = [*_VARIED, *(str(field.column) for field in alike)]
    statement = (
        f"INSERT INTO takedowns_finding ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
    )
    with connection.cursor() as cursor:
        cursor.executemany(statement, map(row, numbers))  # type: ignore[arg-type]
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE takedowns_finding")  # as the server would within a minute


def _milliseconds() -> float:
    stream, times = streams.registry[schedule.STREAM], []
    dispatch.take(stream)
    for _ in range(ROUNDS):
        began = time.perf_counter()
        lease = dispatch.take(stream)
        times.append(time.perf_counter() - began)
        if lease is None or stream.leased(lease.pk).get().site_key == BUSY_SITE:
            raise RuntimeError("The one finding that is due on another host was not chosen.")
        dispatch.release(Lease.objects.filter(pk=lease.pk))
    dispatch.release(Lease.objects.all())
    return 1000 * statistics.median(times)


def main(*sizes: int) -> None:
    installation.prepare()
    caseworker = setup.make_team()[Role.CASEWORKER]
    case = lifecycle.register("Practice client", adult=True, consents=setup.CONSENTS, actor=caseworker)
    results = []
    for done, size in zip((0, *sizes), sizes, strict=False):
        _fill(case, range(done, size))
        results.append(_milliseconds())
    subprocesses.answer(results)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
