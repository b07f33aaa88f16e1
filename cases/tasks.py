"""The casework that runs by itself."""

from datetime import timedelta
from uuid import UUID

from cases.casework import long_actions
from cases.consent import consents
from cases.intake import drafts
from cases.models import Case, LongActionKind
from cases.models.case import WORKING
from cases.neutral_mail import delivery  # noqa: F401 - registers its job
from cases.privacy import leftovers, retention
from protection.jobs import clock, ledger
from protection.jobs.models import Queue
from protection.vault import files

ledger.only_when("cases.expire", lambda: consents.overdue().exists() or drafts.expired().exists())


@ledger.handler("cases.expire", Queue.CASEWORK, every=timedelta(minutes=5))
def expire(run: ledger.Run) -> None:
    # Work stops by itself when a consent's date passes. Only recording its end waits for the clock.
    if not clock.observe():
        return
    for case in Case.objects.filter(pk__in=consents.overdue().values("case")):
        with run.step():
            consents.expire(case)
    for draft_id in drafts.expired().values_list("pk", flat=True):
        with run.step():
            drafts.discard(draft_id)


@ledger.handler("cases.retention", Queue.CASEWORK, every=timedelta(hours=1))
def apply_retention(run: ledger.Run) -> None:
    if not clock.observe():
        return
    steps = long_actions.Steps(run.step)
    for case in retention.due_cases():
        with steps.step():
            retention.erase_if_due(case)
    for photo in retention.due_photos():
        with steps.step():
            retention.remove_if_due(photo)


@ledger.handler("cases.resume_after_clock", Queue.CASEWORK)
def resume_after_clock(run: ledger.Run) -> None:
    steps = long_actions.Steps(run.step)
    for case in Case.objects.filter(state__in=WORKING):
        with steps.step():
            retention.resume_after_clock(case)


# It also repeats, so that discarding its dead letter cannot leave the rows for good.
@ledger.handler(leftovers.JOB, Queue.CASEWORK, every=timedelta(hours=1))
def clear_erased(run: ledger.Run) -> None:
    for case in Case.objects.filter(long_actions__kind=LongActionKind.ERASURE):
        leftovers.clear(case, long_actions.Steps(run.step))


@ledger.handler("cases.delete_files", Queue.CASEWORK)
def delete_files(run: ledger.Run, owner: str) -> None:
    files.delete_all(UUID(owner))
