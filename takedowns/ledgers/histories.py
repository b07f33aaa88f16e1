"""Gathers a ledger's lines into each client's history. The same lines always give the same histories."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain, product

from cases.models import CaseState
from takedowns.findings.actions import NewLocation
from takedowns.ledgers import recipients
from takedowns.ledgers.reading import cells
from takedowns.ledgers.reading.lines import LedgerLine
from takedowns.ledgers.reading.words import LedgerResult, LedgerStatus
from takedowns.models import RecipientKind
from takedowns.sites import hosts

_ENDED: dict[str, CaseState] = {
    LedgerStatus.CLOSED: CaseState.CLOSED,
    LedgerStatus.WITHDRAWN: CaseState.WITHDRAWN,
}


@dataclass(frozen=True, order=True)
class RecordedRequest:
    # An ISO date, or "" if it is not known.
    day: str
    recipient: str
    refused: bool = False


@dataclass
class AddressHistory:
    location: NewLocation
    host: str
    requests: list[RecordedRequest]
    result: str = ""
    removed_on: str = ""
    # The day, or "", by each search engine's route.
    delisted: dict[str, str] = field(default_factory=dict)
    # Its place in the line for first checks.
    turn: int = 0

    @property
    def is_removed(self) -> bool:
        return self.result == LedgerResult.REMOVED

    @property
    def days(self) -> list[str]:
        return sorted(filter(None, [self.removed_on, *(request.day for request in self.requests)]))


@dataclass
class ClientHistory:
    place: int
    name: str
    number: str
    lines: list[LedgerLine]
    addresses: list[AddressHistory]
    status: str
    # A day, "yes" where it has none, or "".
    consent: str
    # Every day that its rows mention, in order.
    days: list[str]
    closed_on: str
    # The lines that may show a minor.
    marked: list[LedgerLine]
    # The mark was about the client, and not about one address.
    age_in_doubt: bool

    @property
    def has_ended(self) -> bool:
        return self.status in _ENDED

    def consent_day(self, today: date) -> date | None:
        if not self.consent or self.status == LedgerStatus.WITHDRAWN:
            return None
        return today if self.consent == "yes" else date.fromisoformat(self.consent)

    def has_consent(self, today: date, lasts: timedelta) -> bool:
        given = self.consent_day(today)
        return given is not None and given + lasts > today

    def state(self, has_consent: bool) -> CaseState:
        """Nothing is fetched, drafted or sent for a case that is paused or has ended."""
        is_open = has_consent and self.status != LedgerStatus.PAUSED
        return _ENDED.get(self.status, CaseState.OPEN if is_open else CaseState.PAUSED)


def _requests(line: LedgerLine) -> Iterator[RecordedRequest]:
    named = line.recipients or [""]
    pairs = zip(line.sent, named, strict=True) if len(line.sent) == len(named) else product(line.sent, named)
    return (RecordedRequest(day, to, line.result == LedgerResult.REFUSED) for day, to in pairs)


def _last_day(line: LedgerLine) -> str:
    return max([line.removed_on, *line.sent])


def _outcome(rows: Sequence[LedgerLine]) -> LedgerLine | None:
    """One recipient's refusal does not undo another's removal. A later request, or a return, does."""
    removals = [row for row in rows if row.result == LedgerResult.REMOVED]
    said = [row for row in rows if row.result]
    if not removals:
        return max(reversed(said), key=_last_day, default=None)
    removal = max(reversed(removals), key=_last_day)
    for place, row in reversed(list(enumerate(rows))):
        is_later = bool(removal.removed_on) and _last_day(row) > removal.removed_on
        is_back = row.result == LedgerResult.BACK and place > rows.index(removal)
        if row.result != LedgerResult.REMOVED and (is_later or is_back):
            return row
    return removal


def _address(location: NewLocation, rows: Sequence[LedgerLine]) -> AddressHistory:
    # Of two rows for one request, that with the refusal sorts last, and stays.
    requests = {(each.day, each.recipient): each for each in sorted(chain(*map(_requests, rows)))}
    history = AddressHistory(location, hosts.host_of(location.page_url), list(requests.values()))
    of_site = []
    for row in rows:
        asked = [recipients.parse(to, history.host) for to in row.recipients]
        only_engines = {each.kind for each in asked} == {RecipientKind.SEARCH}
        # What a search engine removes is its own listing. The page is still there.
        if row.result != LedgerResult.DELISTED and not only_engines:
            of_site.append(row)
        elif row.result in (LedgerResult.REMOVED, LedgerResult.DELISTED):
            history.delisted |= {each.engine: row.removed_on for each in asked if each.engine}
    if last := _outcome(of_site):
        history.result, history.removed_on = last.result, last.removed_on
    return history


def _consent(rows: Sequence[LedgerLine], has_column: bool) -> str:
    said = {row.consent for row in rows} - {""}
    if not has_column:
        return "yes"
    return "" if "no" in said else max(said - {"yes"} or said, default="")


def _client(place: int, rows: list[LedgerLine], marked: list[LedgerLine], has_column: bool) -> ClientHistory:
    by_address = defaultdict(list)
    for row in rows:
        for location in row.locations:
            by_address[location].append(row)
    addresses = [_address(location, own) for location, own in by_address.items()]
    consent = _consent(rows, has_column)
    days = {day for row in rows for day in (*row.sent, row.removed_on, row.opened_on, row.closed_on)}
    is_about_client = any(not row.addresses and not row.doubtful and not row.is_damaged for row in marked)
    return ClientHistory(
        place,
        next(filter(None, (row.name for row in rows)), ""),
        next(filter(None, (row.number for row in rows)), ""),
        rows,
        # Those of one request stay together, and so in one notice.
        sorted(addresses, key=lambda address: address.requests[:1]),
        cells.settled({LedgerStatus(row.status) for row in rows if row.status}),
        consent,
        sorted((days | {consent}) - {"", "yes"}),
        max(row.closed_on for row in rows),
        rows if is_about_client else marked,
        is_about_client,
    )


def gather(
    lines: Sequence[LedgerLine], *, has_consent_column: bool, may_be_minor: Collection[int] = ()
) -> list[ClientHistory]:
    """Without a column for consent, the supervisor's word stands for every client."""
    rows, places = defaultdict(list), set(may_be_minor)
    marked: dict[int, list[LedgerLine]] = defaultdict(list)
    for place, line in enumerate(lines):
        if line.client is not None:
            rows[line.client].append(line)
            marked[line.client] += [line] if line.minor or place in places else []
    return [_client(client, own, marked[client], has_consent_column) for client, own in rows.items()]
