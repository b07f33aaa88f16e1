"""One batch of an import: what it holds, and the one transaction that writes it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import transaction

from cases import minors
from cases.models import Case, CaseState, Consent
from cases.models.case import WORKING
from matching.interface import Bond, Links, add_to_stop
from protection.audit import chain as audit
from protection.core.links import without_anchor
from protection.jobs import dispatch
from takedowns.checks import schedule
from takedowns.findings import actions
from takedowns.ledgers.histories import AddressHistory, ClientHistory
from takedowns.ledgers.writing import clients, findings
from takedowns.ledgers.writing.notices import PastNotices
from takedowns.ledgers.writing.terms import ImportTerms
from takedowns.models import Check, Finding, NoticeFinding
from takedowns.sites import holders

# A batch of this many addresses holds SQLite's write lock for about a fifth of a second.
ROWS_A_STEP = 100
# Opening a case takes about as long as this many addresses.
_CLIENT_WEIGHT = 5
# What an import counts as it goes.
ADDED = ("clients", "findings", "notices", "recipients", "notes", "stops")


@dataclass(frozen=True)
class ClientPortion:
    """As much of one client as one batch takes."""

    # Of the case that an earlier import made, or of the one that this import makes.
    case_id: UUID
    client: ClientHistory
    addresses: Sequence[AddressHistory] = ()
    stops: bool = False
    notes: bool = False


@dataclass(frozen=True)
class LedgerBatch:
    portions: Sequence[ClientPortion] = ()
    # Marked addresses in rows that are nobody's.
    to_stop: Sequence[str] = ()


def cut(owned: Sequence[tuple[UUID, ClientHistory]], unowned: Iterable[str]) -> Iterator[LedgerBatch]:
    """Every stop comes before any finding, since another client may have the same address unmarked."""
    if urls := sorted(unowned):
        yield LedgerBatch(to_stop=urls)
    yield from (LedgerBatch([ClientPortion(pk, client, stops=True)]) for pk, client in owned if client.marked)
    portions: list[ClientPortion] = []
    weight = 0
    for case_id, client in owned:
        for start in range(0, len(client.addresses) or 1, ROWS_A_STEP):
            addresses = client.addresses[start : start + ROWS_A_STEP]
            if portions and weight + len(addresses) > ROWS_A_STEP + _CLIENT_WEIGHT:
                yield LedgerBatch(portions)
                portions, weight = [], 0
            portions.append(ClientPortion(case_id, client, addresses, notes=not start))
            weight += len(addresses) + _CLIENT_WEIGHT
    if portions:
        yield LedgerBatch(portions)


def _stop_without_case(urls: Iterable[str]) -> int:
    """As after an erasure: the hashes bar it everywhere, and a case that holds it takes the stop over."""
    wanted = {form for url in urls for form in (url, without_anchor(url))}
    if new := wanted - minors.stopped_among(wanted):
        add_to_stop(uuid4(), Links(dict.fromkeys(sorted(new), Bond.SAME)))
    return bool(new)


def _stop(case: Case, client: ClientHistory, terms: ImportTerms) -> int:
    urls = {url for line in client.marked for url in line.urls_to_stop}
    if case.is_erased:
        return _stop_without_case(urls)
    # Nor is one made again that two people have lifted.
    if new := urls.difference(*(stop.urls for stop in case.minor_stops.all())):
        minors.stop(case, new, actor=terms.actor)
    return bool(new)


def _add_addresses(
    portions: Sequence[ClientPortion], cases: dict[UUID, Case], terms: ImportTerms
) -> Counter[tuple[UUID, str]]:
    """A known finding stays as it is. It gains the ledger's requests only if it is in no notice."""
    listed = [(each, address) for each in portions for address in each.addresses]
    pages = {address.location.keys[0] for _portion, address in listed}
    rows = Finding.objects.filter(case__in=list(cases), page_key__in=pages).order_by().defer("memory")
    known = {(row.case_id, row.page_key, row.media_key): row for row in rows}
    requested = set(NoticeFinding.objects.filter(finding__in=rows).values_list("finding", flat=True))
    stopped = actions.stopped_among(address.location for _portion, address in listed)
    consenting = Consent.objects.in_force().filter(case__in=list(cases))
    checked = set(consenting.filter(case__state__in=WORKING).values_list("case", flat=True))
    new, asked = [], []
    for portion, address in listed:
        if (row := known.get(key := (portion.case_id, *address.location.keys))) is None:
            row = known[key] = findings.finding(
                cases[portion.case_id], portion.client, address, stopped, terms
            )
            if portion.case_id in checked and not (row.stopped or portion.client.has_ended):
                findings.set_first_check(row, address, terms)
            new.append(row)
        if address.requests and row.pk not in requested and not row.retracted_at:
            requested.add(row.pk)
            asked.append((portion.client, address, row))
    Finding.objects.bulk_create(new)
    Check.objects.bulk_create(filter(None, (findings.record(row, terms) for row in new)))
    held = defaultdict(list)
    for holder in holders.register(list(dict.fromkeys([*new, *(row for _client, _address, row in asked)]))):
        held[holder.finding_id].append(holder)
    notices = PastNotices(terms)
    for client, address, row in asked:
        notices.add(client, address, row, held[row.pk])
    added = Counter((row.case_id, "findings") for row in new)
    added.update((case_id, "notices") for case_id in notices.write())
    if caught := [row for row in new if row.stopped]:
        actions.join_their_stops(caught)
    dispatch.wake(schedule.STREAM)
    return added


@transaction.atomic(savepoint=False)
def write(batch: LedgerBatch, terms: ImportTerms) -> Counter[str]:
    """Gives how much it added, by the names in `ADDED`. Writing a batch again adds nothing."""
    case_ids = sorted({portion.case_id for portion in batch.portions})
    cases = Case.objects.locked().in_bulk(case_ids)
    # A client who has withdrawn here is not given more data by an old file.
    barred = {pk for pk, case in cases.items() if case.is_erased or _withdrew_here(case, terms)}
    added, recipients = Counter[tuple[UUID, str]](), terms.book.added
    for portion in batch.portions:
        if portion.case_id not in cases:
            cases[portion.case_id] = clients.open_case(portion.case_id, portion.client, terms)
            added[portion.case_id, "clients"] = 1
    stops = _stop_without_case(batch.to_stop)
    stops += sum(_stop(cases[each.case_id], each.client, terms) for each in batch.portions if each.stops)
    wanted = [each for each in batch.portions if not each.stops and each.case_id not in barred]
    for each in wanted:
        if each.notes:
            added[each.case_id, "notes"] += clients.add_notes(cases[each.case_id], each.client, terms)
    added += _add_addresses(wanted, cases, terms)
    return _record(added, terms) + Counter(stops=stops, recipients=terms.book.added - recipients)


def _record(added: Counter[tuple[UUID, str]], terms: ImportTerms) -> Counter[str]:
    """Open pages are not told: thousands of events would keep them reloading. Gives the totals."""
    by_case: dict[UUID, Counter[str]] = defaultdict(Counter)
    for (case_id, what), count in added.items():
        by_case[case_id][what] = count
    for case_id, counts in by_case.items():
        action = "case.moved_in" if counts["clients"] else "case.history_added"
        audit.record(action, actor=terms.actor, case_id=case_id, subject=terms.ledger, **counts)
    return sum(by_case.values(), Counter())


def _withdrew_here(case: Case, terms: ImportTerms) -> bool:
    """One that this very ledger lists as withdrawn has an earlier date."""
    if case.state != CaseState.WITHDRAWN or case.ended_at is None:
        return False
    return case.former.ledger_id != terms.ledger.pk or case.ended_at > terms.confirmed_at
