"""What importing a ledger would do, and the encrypted file that keeps it until then."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import timedelta
from operator import attrgetter
from uuid import UUID

from django.utils import timezone

from cases.models import Case, CaseState, Policy
from cases.models.case import WORKING
from protection.vault import fields as sealed
from protection.vault import files
from takedowns.ledgers import histories
from takedowns.ledgers.former_records import EarlierImports
from takedowns.ledgers.histories import ClientHistory
from takedowns.ledgers.reading.clients import name_key
from takedowns.ledgers.reading.columns import LedgerField
from takedowns.ledgers.reading.lines import LedgerLine, LineRemark, LineUse
from takedowns.ledgers.reading.words import LedgerStatus
from takedowns.models import Finding, Ledger

LABEL = "ledger.lines.1"
_VALUES = attrgetter(*(field.name for field in fields(LedgerLine)))
_LEFT_OUT: dict[str, LineUse] = {CaseState.ERASED: LineUse.ERASED, CaseState.WITHDRAWN: LineUse.WITHDRAWN}


@dataclass(frozen=True)
class LedgerLayout:
    # A `LedgerField` or None, and a cell to know it by, for each heading.
    columns: dict[str, str | None]
    examples: dict[str, str]
    date_order: str
    # These are not read.
    hidden_sheets: list[str]

    @property
    def names_clients(self) -> bool:
        return bool({LedgerField.CLIENT, LedgerField.NUMBER} & set(self.columns.values()))

    @property
    def has_consent(self) -> bool:
        return LedgerField.CONSENT in self.columns.values()

    @property
    def language(self) -> str:
        """That of its cases, and of what the import writes into them."""
        return "ja" if any("ぁ" <= letter <= "龠" for letter in "".join(self.columns)) else "en"


@dataclass
class LedgerCounts:
    # What the file holds, whether or not an earlier import brought it.
    clients: int = 0
    findings: int = 0
    new_clients: int = 0
    new_findings: int = 0
    # Of the new clients, those who will be history only.
    ended: int = 0
    paused: int = 0
    # Of the new findings.
    removed: int = 0
    requested: int = 0
    unrequested: int = 0
    # Rows.
    marked: int = 0
    left_out: int = 0
    remarked: int = 0


def layout_of(ledger: Ledger) -> LedgerLayout:
    return LedgerLayout(**ledger.layout)


def keep(ledger_id: UUID, lines: Sequence[LedgerLine]) -> str:
    # A line at a time, since no other thread runs during one call.
    encoded = (json.dumps(_VALUES(line), ensure_ascii=False) for line in lines)
    return files.put(ledger_id, LABEL, "\n".join(encoded).encode(errors="replace"))


def lines_of(ledger: Ledger) -> list[LedgerLine]:
    stored = files.get(ledger.pk, LABEL, ledger.lines_file)
    return [LedgerLine(*json.loads(line)) for line in stored.split(b"\n")]


def consent_lasts() -> timedelta:
    return timedelta(days=Policy.current().consent_days)


def _references_by_name() -> dict[str, str]:
    rows = list(Case.objects.exclude(display_name=None).values_list("pk", "reference", "display_name"))
    names = sealed.open_all(Case, "display_name", {pk: name for pk, _reference, name in rows})
    return {name_key(names[pk]): reference for pk, reference, _name in rows if names.get(pk)}


def _new_addresses(client: ClientHistory, case_id: UUID) -> list[histories.AddressHistory]:
    known = set(Finding.objects.filter(case=case_id).order_by().values_list("page_key", "media_key"))
    new = [address for address in client.addresses if address.location.keys not in known]
    locations = {address.location for address in new}
    for line in client.lines:
        line.known = locations.isdisjoint(line.locations)
    return new


def _note_doubtful_status(client: ClientHistory) -> None:
    said = [line for line in client.lines if line.status]
    if client.status == LedgerStatus.PAUSED and LedgerStatus.PAUSED not in {line.status for line in said}:
        next(line for line in said if line.status != said[0].status).remark(LineRemark.UNKNOWN_STATUS)


def assess(lines: Sequence[LedgerLine], layout: LedgerLayout) -> LedgerCounts:
    """Compares the ledger with the cases, and notes on its lines what it finds. The job asks again."""
    counts, earlier, namesakes = LedgerCounts(), EarlierImports(), _references_by_name()
    states = dict(Case.objects.filter(former__isnull=False).values_list("pk", "state"))
    today, lasts = timezone.localdate(), consent_lasts()
    for client in histories.gather(lines, has_consent_column=layout.has_consent):
        case_id, new = earlier.case_of(client), client.addresses
        _note_doubtful_status(client)
        for line in client.marked:
            line.minor = True
        if case_id:
            new = _new_addresses(client, case_id)
            if client.has_ended and states.get(case_id) in WORKING:
                client.lines[0].remark(LineRemark.STILL_OPEN)
        else:
            state = client.state(client.has_consent(today, lasts))
            counts.new_clients += 1
            counts.paused += state == CaseState.PAUSED
            counts.ended += state in (CaseState.CLOSED, CaseState.WITHDRAWN)
            if reference := namesakes.get(name_key(client.name)):
                client.lines[0].remark(LineRemark.NAMESAKE, reference)
        if case_id and (use := _LEFT_OUT.get(states.get(case_id, ""))):
            new = []
            for line in client.lines:
                line.use = use if use == LineUse.ERASED or not line.known else line.use
            if use == LineUse.ERASED:
                continue
        counts.clients += 1
        counts.findings += len(client.addresses)
        counts.new_findings += len(new)
        counts.removed += sum(address.is_removed for address in new)
        counts.requested += sum(bool(address.requests) and not address.is_removed for address in new)
    counts.unrequested = counts.new_findings - counts.removed - counts.requested
    counts.marked = sum(line.minor for line in lines)
    counts.left_out = sum(line.is_left_out for line in lines)
    counts.remarked = sum(bool(line.remarks) for line in lines)
    return counts
