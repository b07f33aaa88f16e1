"""What an admin may do with jobs that kept failing."""

from django.db import transaction
from django.db.models import QuerySet

from protection.audit import chain as audit
from protection.jobs import ledger
from protection.jobs.models import Job
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role


@transaction.atomic
def replay(jobs: QuerySet[Job], *, actor: Staff) -> int:
    require_role(actor, Role.ADMIN)
    chosen = list(jobs & ledger.dead_letters())
    for job in chosen:
        ledger.replay(job)
    for job in chosen:
        audit.record("job.replayed", actor=actor, case_id=job.case_id, subject=job, job=job.name)
    return len(chosen)


@transaction.atomic
def discard(job: Job, *, actor: Staff) -> None:
    """For work that can never succeed, such as mail to an address that does not exist."""
    require_role(actor, Role.ADMIN)
    if ledger.dead_letters().filter(pk=job.pk).delete()[0]:
        audit.record("job.discarded", actor=actor, case_id=job.case_id, subject=job, job=job.name)
