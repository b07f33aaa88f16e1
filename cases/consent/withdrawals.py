"""Keeps each withdrawal outside the database too, so that restoring an older backup cannot undo it."""

from datetime import datetime
from uuid import UUID

from django.utils import timezone

from cases.models import Case
from protection.jobs import ledger
from protection.jobs.models import Priority, Queue
from protection.vault import erasures
from protection.vault.erasures import Withdrawal

# In place of a kind of consent: the client withdrew from everything.
WHOLE_CASE = "all"


def note(case: Case, what: str) -> None:
    """A job does it, because a full disk or an absent bucket must never hold up a withdrawal."""
    at = timezone.now().isoformat()
    ledger.enqueue("cases.list_withdrawal", priority=Priority.URGENT, owner=case.pk, what=what, at=at)


@ledger.handler("cases.list_withdrawal", Queue.CASEWORK)
def _add_to_list(run: ledger.Run, owner: str, what: str, at: str) -> None:
    erasures.extend([Withdrawal(UUID(owner), what, datetime.fromisoformat(at))])
