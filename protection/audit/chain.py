"""Appends to the audit log and verifies it.

In format 1, an entry's hash is SHA-256 over the RFC 8785 canonical JSON of its other columns.
"""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC
from enum import StrEnum
from typing import Any, Protocol
from uuid import UUID

import rfc8785
from django.db import transaction
from django.utils import timezone

from protection.audit.models import GENESIS, Entry, Head
from protection.hooks import Hook

VERSION = 1
# Ids, hashes and lower-case codes pass. Sentences, addresses and URLs do not.
_CODE = re.compile(r"[a-z0-9_.-]{0,64}")

# The head of the chain is locked by then, so a receiver must wait for no other lock.
recorded: Hook[[Entry], None] = Hook()


class Actor(StrEnum):
    """Who acts when no member of staff does."""

    SYSTEM = "system"
    CLIENT = "client"


class Row(Protocol):
    @property
    def pk(self) -> Any: ...


@dataclass(frozen=True)
class Verdict:
    entries: int
    fault: str | None = None


def _fact(value: object) -> Any:
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, list | tuple):
        return [_fact(item) for item in value]
    if isinstance(value, str | UUID) and _CODE.fullmatch(str(value)):
        return str(value)
    raise ValueError("An audit entry takes only ids, counts and codes.")


def digest(entry: Entry) -> str:
    columns: dict[str, Any] = {
        "version": entry.version,
        "sequence": entry.sequence,
        "at": entry.at.astimezone(UTC).isoformat(timespec="microseconds"),
        "actor": entry.actor,
        "action": entry.action,
        "case_id": str(entry.case_id) if entry.case_id else None,
        "subject": entry.subject,
        "facts": entry.facts,
        "previous": entry.previous,
    }
    return hashlib.sha256(rfc8785.dumps(columns)).hexdigest()


@transaction.atomic(savepoint=False)
def record(
    action: str,
    *,
    actor: Row | Actor,
    case_id: UUID | None = None,
    subject: Row | None = None,
    **facts: object,
) -> Entry:
    """Call it last in the transaction of the action: every writer waits for the lock that it takes."""
    head, _created = Head.objects.select_for_update().get_or_create(pk=1)
    entry = Entry(
        sequence=head.sequence + 1,
        version=VERSION,
        at=timezone.now(),
        actor=str(actor if isinstance(actor, Actor) else actor.pk),
        action=_fact(action),
        case_id=case_id,
        subject=_fact(str(subject.pk)) if subject else "",
        facts={name: _fact(value) for name, value in facts.items()},
        previous=head.hash,
    )
    entry.hash = digest(entry)
    entry.save(force_insert=True)
    Head.objects.filter(pk=1).update(sequence=entry.sequence, hash=entry.hash)
    recorded(entry)
    return entry


def verify() -> Verdict:
    """Checks the chain up to the head as it is now; it may grow meanwhile."""
    newest = Entry.objects.order_by("-sequence").values_list("sequence", flat=True).first() or 0
    head = Head.objects.filter(pk=1).first() or Head()
    count, previous = 0, GENESIS
    for entry in Entry.objects.filter(sequence__lte=head.sequence).order_by("sequence").iterator():
        if entry.sequence != count + 1:
            return Verdict(count, f"Entry {count + 1} is missing.")
        if entry.previous != previous or entry.hash != digest(entry):
            return Verdict(count, f"Entry {entry.sequence} was changed or moved.")
        count, previous = entry.sequence, entry.hash
    if (count, previous) != (head.sequence, head.hash) or newest > head.sequence:
        return Verdict(count, f"The log does not end where its head says: it is whole up to entry {count}.")
    return Verdict(count)
