"""Appends to the audit log and verifies it.

In format 1, an entry's hash is SHA-256 over the RFC 8785 canonical JSON of its other columns.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from datetime import UTC
from enum import StrEnum
from typing import Any, Protocol
from uuid import UUID

import rfc8785
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from protection.audit.models import GENESIS, Entry, Head
from protection.core.hooks import Hook

VERSION = 1
# Ids, hashes and lower-case codes pass. Sentences, addresses and URLs do not.
_CODE = re.compile(r"[a-z0-9_.-]{0,64}")

# The head of the chain is locked by then, so a receiver must wait for no other lock.
recorded: Hook[[Entry], None] = Hook()


class Actor(StrEnum):
    """Who acts when no member of staff does."""

    SYSTEM = "system"
    CLIENT = "client"


class AuditSubject(Protocol):
    @property
    def pk(self) -> Any: ...


@dataclass(frozen=True)
class ChainVerdict:
    entries: int
    # In English, for commands.
    fault: str | None = None
    cause: "Fault | None" = field(default=None, compare=False)


_SENTENCES = {
    "missing": _("Entry %(entry)d is missing."),
    "changed": _("Entry %(entry)d was changed or moved."),
    "wrong_end": _("The log does not end where its head says: it is whole up to entry %(entry)d."),
    "cut_short": _("The log was cut short: on %(at)s it had %(entry)d entries."),
    "rewritten": _("The log was rewritten: entry %(entry)d is not what it was on %(at)s."),
    "bad_checkpoint": _("The checkpoint in the server’s data folder was changed."),
}


@dataclass(frozen=True)
class Fault:
    code: str
    entry: int = 0
    at: str = ""

    def __str__(self) -> str:
        return _SENTENCES[self.code] % {"entry": self.entry, "at": self.at}

    def verdict(self, entries: int) -> ChainVerdict:
        with translation.override("en"):
            return ChainVerdict(entries, str(self), self)


def _fact(value: object) -> Any:
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, list | tuple):
        return [_fact(item) for item in value]
    if isinstance(value, str | UUID) and _CODE.fullmatch(str(value)):
        return str(value)
    raise ValueError("An audit entry takes only ids, counts and codes.")


def _columns(entry: Entry) -> dict[str, Any]:
    return {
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


def digest(entry: Entry) -> str:
    return hashlib.sha256(rfc8785.dumps(_columns(entry))).hexdigest()


@transaction.atomic(savepoint=False)
def record(
    action: str,
    *,
    actor: AuditSubject | Actor,
    case_id: UUID | None = None,
    subject: AuditSubject | None = None,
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


def is_intact(entry: Entry) -> bool:
    """The standard library writes the same JSON for what `record` accepts, and several times as fast."""
    quick = json.dumps(_columns(entry), sort_keys=True, separators=(",", ":")).encode()
    if hashlib.sha256(quick).hexdigest() == entry.hash:
        return True
    try:
        return digest(entry) == entry.hash
    except rfc8785.CanonicalizationError:
        return False


def verify() -> ChainVerdict:
    """Checks the chain up to the head as it is now; it may grow meanwhile."""
    newest = Entry.objects.order_by("-sequence").values_list("sequence", flat=True).first() or 0
    head = Head.objects.filter(pk=1).first() or Head()
    count, previous = 0, GENESIS
    for entry in Entry.objects.filter(sequence__lte=head.sequence).order_by("sequence").iterator():
        if entry.sequence != count + 1:
            return Fault("missing", count + 1).verdict(count)
        if entry.previous != previous or not is_intact(entry):
            return Fault("changed", entry.sequence).verdict(count)
        count, previous = entry.sequence, entry.hash
    if (count, previous) != (head.sequence, head.hash) or newest > head.sequence:
        return Fault("wrong_end", count).verdict(count)
    return ChainVerdict(count)
