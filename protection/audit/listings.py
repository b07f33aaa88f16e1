"""Entries for a page that shows many cases at once. They name each, so that an auditor finds them by case."""

from collections.abc import Iterable
from uuid import UUID

from protection.audit import chain
from protection.audit.models import Entry

ACTIONS = ("cases.listed", "worklist.viewed", "inbox.listed")
FACT = "cases"


def record(action: str, case_ids: Iterable[UUID], *, actor: chain.AuditSubject, **facts: object) -> None:
    """What was searched for is never among the facts: it is often a name."""
    if action not in ACTIONS:
        raise ValueError(f"{action} is not a listing, so no search by case would find it.")
    chain.record(action, actor=actor, case_id=None, subject=None, **facts, cases=sorted(set(case_ids)))


def cases_of(entry: Entry) -> list[UUID]:
    """Nothing, for an entry that was changed into nonsense: the auditor's page must still open."""
    try:
        return [UUID(each) for each in entry.facts.get(FACT, [])] if entry.action in ACTIONS else []
    except (AttributeError, TypeError, ValueError):
        return []
