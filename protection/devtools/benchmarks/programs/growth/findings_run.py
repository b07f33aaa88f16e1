"""Takes a case from its import to its erasure. Each action is timed with the jobs that it leaves."""

import random
import sys
from base64 import b64encode
from collections.abc import Callable
from functools import partial

import django

django.setup()

from django.db import transaction

from cases.casework import lifecycle
from cases.consent import consents
from cases.models import Case, ConsentKind, LongAction
from cases.privacy import erasure, export
from protection.devtools.benchmarks.harness import subprocesses, write_locks
from protection.devtools.demo import setup
from protection.jobs import streams
from protection.runtime import installation
from protection.staff.models import Staff
from protection.staff.roles import Role
from takedowns.findings import imports
from takedowns.models import Capture, Check, Finding, Reason, State
from takedowns.models.memory import Memory
from takedowns.notices import bulk_drafting
from takedowns.reports import tracker

SITES = 12
# About what the record of a page and its picture takes, with their headers.
RECORD_BYTES = 2000


def _run_jobs() -> None:
    """No worker runs, so no finding is checked and nothing is fetched."""
    setup.work_through(streams.registry["jobs.casework"])
    if LongAction.objects.exists():
        raise RuntimeError("An action did not finish.")


def _timed(action: Callable[[], object]) -> dict[str, float]:
    with write_locks.timed() as locks:
        action()
        _run_jobs()
    return {"longest": locks.longest, "seconds": locks.seconds, "transactions": len(locks.held)}


def _import(case: Case, size: int, actor: Staff) -> None:
    pages = (f"https://site{number % SITES}.test/post/{number}" for number in range(size))
    text = "\n".join(f"{page} {page}.jpg" for page in pages)
    imports.begin(imports.preview(case, text, actor=actor), [], actor=actor)


@transaction.atomic
def _as_if_checked(case: Case, size: int) -> None:
    """Gives each finding what its first check would leave, but for the files."""
    ids, chance = list(case.findings.values_list("pk", flat=True)), random.Random(0)
    if len(ids) != size:
        raise RuntimeError(f"{len(ids)} of {size} addresses became findings.")
    first = case.findings.get(pk=ids[0])
    first.change(memory=Memory((b64encode(chance.randbytes(300)).decode(),)).dump())
    seen = {"state": State.LIVE, "reason": Reason.SERVED}
    memory = case.findings.values_list("memory", flat=True).get(pk=first.pk)
    case.findings.update(memory=memory, wants_capture=False, last_seen_at=case.created_at, **seen)
    Check.objects.bulk_create((Check(case=case, finding_id=pk, **seen) for pk in ids), batch_size=500)
    _capture(case)


def _capture(case: Case) -> None:
    ids = case.findings.values_list("pk", flat=True)
    captures = (Capture(case=case, finding_id=pk, record=bytes(RECORD_BYTES), files={}) for pk in ids)
    Capture.objects.bulk_create(captures, batch_size=500)


def _export(case: Case, actor: Staff) -> None:
    tracker.export(case, "csv", actor=actor)
    export.archive(case, actor=actor)


def _measure(size: int, actor: Staff) -> dict[str, dict[str, float]]:
    case = lifecycle.register("Practice client", adult=True, consents=setup.CONSENTS, actor=actor)
    timings = {"import": _timed(partial(_import, case, size, actor))}
    _as_if_checked(case, size)
    actions: dict[str, Callable[[], object]] = {
        "draft all": partial(bulk_drafting.start, case, actor=actor),
        "pause": partial(lifecycle.pause, case, actor=actor),
        "resume": partial(lifecycle.resume, case, actor=actor),
        "export": partial(_export, case, actor),
        "withdraw": partial(lifecycle.withdraw, case, actor=actor),
    }
    timings |= {name: _timed(action) for name, action in actions.items()}
    lifecycle.resume(case, actor=actor)
    consents.give(case, ConsentKind.EVIDENCE, actor=actor)
    _run_jobs()
    timings["destroy evidence"] = _timed(partial(consents.withdraw, case, ConsentKind.EVIDENCE, actor=actor))
    _capture(case)
    timings["erase"] = _timed(partial(erasure.erase, case, actor=actor))
    if Finding._base_manager.exists():
        raise RuntimeError("The erasure left findings behind.")
    return timings


def main(*sizes: int) -> None:
    installation.prepare()
    caseworker = setup.make_team()[Role.CASEWORKER]
    subprocesses.answer([_measure(size, caseworker) for size in sizes])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
