"""An imported address as a finding, and when it is first checked."""

from collections.abc import Set

from django.utils.translation import gettext as _

from cases.models import Case
from takedowns.checks import schedule
from takedowns.findings import actions
from takedowns.ledgers.histories import AddressHistory, ClientHistory
from takedowns.ledgers.reading.words import LedgerResult
from takedowns.ledgers.writing.terms import ImportTerms
from takedowns.models import Check, Finding, Reason, State

# After the first few, one at a time: no faster than one site is ever asked, and 100,000 in under four days.
CHECKED_AT_ONCE = 100
CHECK_EVERY = schedule.PACE
_STATES: dict[str, State] = {
    LedgerResult.UP: State.LIVE,
    LedgerResult.REFUSED: State.LIVE,
    LedgerResult.GIVEN_UP: State.LIVE,
    LedgerResult.BACK: State.LIVE,
    LedgerResult.PARTLY_REMOVED: State.PARTLY_REMOVED,
}


def finding(
    case: Case, client: ClientHistory, address: AddressHistory, stopped: Set[str], terms: ImportTerms
) -> Finding:
    """Unsaved, with no check due."""
    row = actions.unsaved(case, address.location, stopped)
    first, last = (client.days[0], client.days[-1]) if client.days else ("", "")
    row.from_ledger, row.created_at = True, terms.moment((address.days or [first])[0])
    row.last_activity_at = terms.moment(address.days[-1]) if address.days else row.created_at
    if address.requests or address.result not in ("", LedgerResult.UNSENT):
        row.last_seen_at = row.created_at
    if address.is_removed:
        row.state, row.reason = State.REMOVED, Reason.BY_HAND
        row.removed_at = row.checked_at = row.last_activity_at = terms.moment(address.removed_on or last)
    elif address.result in _STATES:
        row.state, row.reason = _STATES[address.result], Reason.LEDGER
    if address.result == LedgerResult.GIVEN_UP:
        row.exhausted_at = row.last_activity_at
    for engine, day in address.delisted.items():
        setattr(row, f"{engine}_delisted_at", terms.moment(day or last))
    return row


def set_first_check(row: Finding, address: AddressHistory, terms: ImportTerms) -> None:
    """As a routine check, so that all of today's work goes before it."""
    row.due_at = terms.confirmed_at + CHECK_EVERY * max(0, address.turn - CHECKED_AT_ONCE)
    row.priority = schedule.USUAL_RANKS.routine


def record(row: Finding, terms: ImportTerms) -> Check | None:
    """What staff leave when they record a removal, or a part of one, themselves."""
    if row.state not in (State.REMOVED, State.PARTLY_REMOVED):
        return None
    return Check(
        case_id=row.case_id,
        finding_id=row.pk,
        at=row.last_activity_at,
        state=row.state,
        reason=Reason.BY_HAND,
        by=terms.actor,
        note=_("From the ledger"),
    )
