"""Counts people: when each was a client, with which kinds of harm, and how long they waited for a response.

A case keeps only its latest dates, so its earlier openings and closings are read from the audit log.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import zip_longest
from uuid import UUID

from django.db.models import Min

from cases.models import Case
from protection.audit.chain import Actor
from protection.audit.models import Entry
from takedowns.models import ImportedEnd
from takedowns.reports.monthly import harms
from takedowns.reports.monthly.months import Month
from takedowns.reports.monthly.tally import ANY_HARM, RESPONSE, MonthlyTally, harm_key

SUBMITTED = "case.submitted"
# After each of these the case is open, whatever it was before.
OPENINGS = ("case.accepted", "case.resumed", "case.paused")
ENDINGS = ("case.closed", "case.withdrawn", "erasure.requested")


@dataclass
class _History:
    by_form: bool = False
    first_message_at: datetime | None = None
    # In order: a moment, and whether the case opened or ended then.
    moves: list[tuple[datetime, bool]] = field(default_factory=list)
    # The one of those ends that was no closing.
    dormant_at: datetime | None = None


def _histories(tally: MonthlyTally) -> defaultdict[UUID | None, _History]:
    found: defaultdict[UUID | None, _History] = defaultdict(_History)
    entries = tally.among(Entry.objects.all(), "case_id")
    moves = entries.filter(action__in=(SUBMITTED, *OPENINGS, *ENDINGS)).order_by("sequence")
    for case_id, action, at in moves.values_list("case_id", "action", "at"):
        if action == SUBMITTED:
            found[case_id].by_form = True
        else:
            found[case_id].moves.append((at, action in OPENINGS))
    for ended in tally.among(ImportedEnd.objects.all()):
        insort(found[ended.case_id].moves, (ended.at, False))
        found[ended.case_id].dormant_at = None if ended.closed else ended.at
    messages = entries.filter(action="message.sent").exclude(actor__in=list(Actor))
    for case_id, at in messages.values_list("case_id").annotate(Min("at")):
        found[case_id].first_message_at = at
    return found


def _spells(case: Case, history: _History) -> list[tuple[datetime, datetime | None]]:
    """The times during which they were a client. An intake that was never accepted has none."""
    starts, ends = [] if history.by_form else [case.created_at], list[datetime]()
    for at, opens in history.moves:
        if opens and len(starts) == len(ends):
            starts.append(at)
        elif not opens and len(starts) > len(ends):
            ends.append(at)
    if case.ended_at and len(starts) > len(ends):
        ends.append(case.ended_at)
    return list(zip_longest(starts, ends))


def _count_client(tally: MonthlyTally, case: Case, history: _History, kinds: Mapping[str, Month]) -> None:
    active: set[Month] = set()
    closed: set[Month] = set()
    for start, end in _spells(case, history):
        first = Month.of(start)
        closed.discard(first)  # reopened before that month was over
        last = max(first, Month.of(end)) if end else tally.running
        active.update(first.through(last))
        if end and end != history.dormant_at:
            closed.add(last)
    if not active:
        return
    tally.count("new", min(active))
    tally.count_person("active", active)
    tally.count_person("closed", closed)
    onsets = {harm_key(kind): since for kind, since in kinds.items()}
    if onsets:
        onsets[ANY_HARM] = min(onsets.values())
    for name, since in onsets.items():
        tally.count_person(name, (month for month in active if month >= since))


def _count_response(tally: MonthlyTally, case: Case, history: _History) -> None:
    """It counts in the month of the response. In that of the request, a freeze would drop the slowest."""
    accepted = (at for at, opens in history.moves if opens)
    answered_at = min(filter(None, (history.first_message_at, *accepted)), default=None)
    if answered_at:
        minutes = max(0, (answered_at - case.created_at) // timedelta(minutes=1))
        tally.count(f"{RESPONSE}:{minutes}", Month.of(answered_at))
    settled_at = min(
        filter(None, (answered_at, case.ended_at, *(at for at, _opens in history.moves))), default=None
    )
    last = Month.of(settled_at).plus(-1) if settled_at else tally.running
    for month in Month.of(case.created_at).through(last):
        tally.count("unanswered", month)


def count(tally: MonthlyTally, cases: Iterable[Case]) -> None:
    histories, onsets = _histories(tally), harms.onsets(tally)
    for case in cases:
        history = histories[case.pk]
        _count_client(tally, case, history, onsets[case.pk])
        # Whoever staff registered was being spoken to, and a ledger does not say how long anyone waited.
        if history.by_form:
            _count_response(tally, case, history)
