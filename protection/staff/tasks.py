"""Registers this app's jobs with the ledger."""

from datetime import timedelta

from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff import alerts  # noqa: F401
from protection.staff.signin.sessions import SessionStore


@ledger.handler("staff.clear_sessions", Queue.CASEWORK, every=timedelta(hours=1))
def clear_sessions(run: ledger.Run) -> None:
    SessionStore.clear_expired()
