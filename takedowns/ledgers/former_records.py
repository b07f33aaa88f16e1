"""Which of a ledger's clients an earlier import brought, and which of those have been erased."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from cases.models import Case, CaseState, FormerRecord
from protection.core.chunking import chunks
from protection.vault import fields, keys
from takedowns.ledgers.histories import ClientHistory
from takedowns.ledgers.reading.clients import ALIKE_ELSEWHERE, likeness, name_key, number_key
from takedowns.models import Finding

# So many of a client's addresses are kept as hashes, which is enough to know their rows again.
MARKED_ADDRESSES = 8


def _marks(client: ClientHistory, details: Sequence[str]) -> Iterator[str]:
    """None is of the name alone, or whoever held the keys could ask whether somebody had been a client."""
    if client.number:
        yield keys.lookup_hash("former-number", number_key(client.number))
    name = name_key(client.name)
    yield from (keys.lookup_hash("former-client", f"{name}\0{detail}") for detail in details if name)


def marks_to_keep(client: ClientHistory) -> list[str]:
    pages = [address.location.page_url for address in client.addresses]
    return list(_marks(client, pages[:: len(pages) // MARKED_ADDRESSES + 1] or client.days[:1]))


class EarlierImports:
    """Read once. Names and numbers are encrypted, so they are compared here."""

    def __init__(self, besides: UUID | None = None) -> None:
        rows = FormerRecord.objects.exclude(ledger_id=besides) if besides else FormerRecord.objects.all()
        erased = rows.filter(case__state=CaseState.ERASED).values_list("case", "marks")
        self._erased = {mark: case_id for case_id, marks in erased for mark in marks}
        kept = list(
            rows.exclude(name=None).order_by("imported_at", "pk").values_list("case", "name", "number")
        )
        self._names = fields.open_all(FormerRecord, "name", {pk: name for pk, name, _number in kept})
        self._numbers = fields.open_all(
            FormerRecord, "number", {pk: number for pk, _name, number in kept if number}
        )
        self._by_name: dict[str, list[UUID]] = defaultdict(list)
        self._by_number: dict[str, list[UUID]] = defaultdict(list)
        for pk, name in self._names.items():
            self._by_name[name_key(name)].append(pk)
            self._by_number[number_key(self._numbers.get(pk, ""))].append(pk)

    def case_of(self, client: ClientHistory) -> UUID | None:
        """A name alone is not enough: it takes the number too, or an address in common."""
        numbered = self._by_number[number_key(client.number)] if client.number else []
        named = self._by_name[name_key(client.name)] if client.name else []
        if same := [pk for pk in numbered if pk in named or not (client.name and self._names[pk])]:
            return same[0]
        if alike := [pk for pk in numbered if likeness(client.name, self._names[pk]) >= ALIKE_ELSEWHERE]:
            return alike[0]
        # With another number, it is another client of that name.
        unnumbered = [pk for pk in named if not (client.number and pk in self._numbers)]
        return self._sharing(client, [*numbered, *unnumbered]) or self._erased_case(client)

    def _sharing(self, client: ClientHistory, case_ids: Sequence[UUID]) -> UUID | None:
        if not case_ids:
            return None
        rows = Finding.objects.filter(case__in=case_ids).order_by()
        for chunk in chunks(address.location.keys[0] for address in client.addresses):
            if case_id := rows.filter(page_key__in=chunk).values_list("case", flat=True).first():
                return case_id
        # One that came without any address has nothing else to be known by.
        bare = [pk for pk in case_ids if not rows.filter(case=pk, from_ledger=True).exists()]
        return next((pk for pk in bare if name_key(self._names[pk]) == name_key(client.name)), None)

    def _erased_case(self, client: ClientHistory) -> UUID | None:
        details = [*(address.location.page_url for address in client.addresses), *client.days]
        marks = _marks(client, details) if self._erased else ()
        return next(filter(None, map(self._erased.get, marks)), None)


def forget(case: Case) -> None:
    FormerRecord.objects.filter(case=case).update(name=None, number=None)


def note_resumed(case: Case) -> None:
    """From here on it is an ordinary case, whose checks outlast a consent."""
    FormerRecord.objects.filter(case=case, lacked_consent=True).update(lacked_consent=False)


def export(case: Case) -> dict[str, bytes]:
    record = FormerRecord.objects.filter(case=case).first()
    if record is None:
        return {}
    content = {
        "version": 1,
        "name": record.name,
        "number": record.number,
        "imported_at": str(record.imported_at),
    }
    return {"ledger.json": json.dumps(content, ensure_ascii=False, indent=2).encode()}
