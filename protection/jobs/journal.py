"""Changes that a restore must repeat, because an older backup would undo them.

An app declares a kind, in a module that its `tasks.py` or the wiring imports:

    @journal.repeats("minor_stop")
    def stop_again(payload: journal.Payload) -> None: ...

    journal.note("minor_stop", {"case": case.pk, "digests": digests})  # in the transaction of the change

`note` writes a row, and a job copies it to the list of erasures (`protection.vault.erasures`), which lives
outside the database. A restore migrates, then repeats each entry that the list has and the restored rows
lack: once, in the order they were noted, each in a transaction, and before it erases cases again.

The function may find that what its payload names is not in the backup. It may call domain functions: `note`
does nothing meanwhile. A payload is small JSON, encrypted under an installation key. It outlives the erasure
of its case, so it holds ids and digests only. Once released, a kind's name and payload never change.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from protection.core.refusals import Refused
from protection.jobs import ledger
from protection.jobs.models import Priority, Queue
from protection.vault import erasures, keys
from protection.vault.erasures import Change
from protection.vault.models import JournalEntry

Payload = dict[str, Any]
Repeat = Callable[[Payload], object]
JOB = "journal.list"


@dataclass(frozen=True)
class ChangeKind:
    repeat: Repeat
    latest_for: str | None


_kinds: dict[str, ChangeKind] = {}
_repeating = ContextVar("repeating", default=False)


def repeats(kind: str, *, latest_for: str | None = None) -> Callable[[Repeat], Repeat]:
    """`kind` is lower-case letters and underscores.

    Of entries with the same value under the payload's key `latest_for`, only the last is repeated.
    """

    def register(repeat: Repeat) -> Repeat:
        _kinds[kind] = ChangeKind(repeat, latest_for)
        return repeat

    return register


def note(kind: str, payload: Payload) -> None:
    """Waits for no lock. A job lists it, because an absent disk or bucket must not hold up the change."""
    if kind not in _kinds:
        raise LookupError(f"Nothing repeats {kind}.")
    if _repeating.get():
        return
    last = JournalEntry.objects.aggregate(last=Max("order", default=0))["last"]
    order = max(last + 1, int(timezone.now().timestamp() * 1e6))
    sealed = keys.seal(
        keys.InstallationKey.STAFF, f"journal:{kind}", json.dumps(payload, default=str).encode()
    )
    ledger.enqueue(JOB, priority=Priority.URGENT, entry=_keep(Change(kind, order, sealed)).pk)


def _name(change: Change) -> str:
    return hashlib.sha256(change.sealed).hexdigest()


def _keep(change: Change) -> JournalEntry:
    return JournalEntry.objects.create(
        name=_name(change), kind=change.kind, order=change.order, sealed=change.sealed
    )


@ledger.handler(JOB, Queue.CASEWORK)
def _add_to_list(run: ledger.Run, entry: str) -> None:
    erasures.extend(erasures.noted(name=entry))


def require_known(changes: Iterable[Change]) -> None:
    if any(change.kind not in _kinds for change in changes):
        raise Refused("newer_list", "The list of erasures was written by a later release. Upgrade first.")


def _payload(change: Change) -> Payload:
    return json.loads(keys.unseal(keys.InstallationKey.STAFF, f"journal:{change.kind}", change.sealed))


def _subject(change: Change) -> object:
    key = _kinds[change.kind].latest_for
    return (change.kind, _payload(change)[key]) if key else change


def repeat_missing(changes: Iterable[Change]) -> Counter[str]:
    """Returns how many of each kind were repeated."""
    known = set(JournalEntry.objects.values_list("name", flat=True))
    missing = sorted((each for each in changes if _name(each) not in known), key=lambda each: each.order)
    latest = set({_subject(change): change for change in missing}.values())
    token = _repeating.set(True)
    try:
        for change in missing:
            with transaction.atomic():
                _keep(change)
                if change in latest:
                    _kinds[change.kind].repeat(_payload(change))
    finally:
        _repeating.reset(token)
    return Counter(change.kind for change in latest)
