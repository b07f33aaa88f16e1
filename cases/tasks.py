"""The casework that runs by itself."""

from datetime import timedelta
from uuid import UUID

from cases.consent import consents
from cases.intake import drafts
from cases.models import Case
from cases.models.case import WORKING
from cases.privacy import retention
from protection.jobs import clock, ledger
from protection.jobs.models import Queue
from protection.vault import files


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
    for case in retention.due_cases():
        with run.step():
            retention.erase_if_due(case)
    for photo in retention.due_photos():
        with run.step():
            retention.remove_if_due(photo)


@ledger.handler("cases.resume_after_clock", Queue.CASEWORK)
def resume_after_clock(run: ledger.Run) -> None:
    for case in Case.objects.filter(state__in=WORKING):
        with run.step():
            retention.resume_after_clock(case)


@ledger.handler("cases.delete_files", Queue.CASEWORK)
def delete_files(run: ledger.Run, owner: str) -> None:
    files.delete_all(UUID(owner))
