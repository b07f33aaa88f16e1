"""Upkeep of the installation as a whole."""

from datetime import timedelta

from protection.audit import checkpoints
from protection.backup import nightly  # noqa: F401 - registers its job
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.refusals import Refused
from protection.staff import alerts
from protection.staff.models import Staff
from protection.staff.roles import Role


@ledger.handler("audit.checkpoint", Queue.CASEWORK, every=timedelta(hours=6))
def checkpoint(run: ledger.Run) -> None:
    try:
        whole = not checkpoints.verify([]).fault
    except Refused:
        whole = False
    if not whole:
        alerts.alert({*Staff.holding(Role.AUDITOR), *Staff.holding(Role.ADMIN)}, "audit_broken")
        raise ledger.Failed("audit_not_whole", permanent=True)
