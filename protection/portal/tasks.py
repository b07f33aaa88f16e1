"""Upkeep of the installation as a whole."""

from datetime import timedelta

from protection.audit import checkpoints
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.portal import audit_checks


@ledger.handler("audit.checkpoint", Queue.CASEWORK, every=timedelta(hours=6))
def checkpoint(run: ledger.Run) -> None:
    if checkpoints.verify([]).fault:
        audit_checks.raise_alarm()
        raise ledger.Failed("audit_not_whole", permanent=True)
