"""Counts findings, notices and what became of them, each in the month in which it happened.

A finding keeps only its latest dates, so its earlier removals and returns are read from its checks.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, Q, QuerySet

from protection.audit.models import Entry
from protection.core.chunking import CHUNK
from takedowns.checks.schedule import SECOND_CHECK_AFTER
from takedowns.models import Check, EventKind, Finding, Notice, NoticeState, Reason, State, Step
from takedowns.models.findings import FindingQuerySet
from takedowns.reports.monthly.tally import MonthlyTally

_DATES = (
    *("created_at", "last_activity_at", "removed_at", "verified_at", "reappeared_at"),
    *("google_delisted_at", "bing_delisted_at"),
)
# No other check changes the story: one that sees a removed finding is recorded as one of these too.
_TELLING = Q(state__in=(State.REMOVED, State.PARTLY_REMOVED, State.REAPPEARED)) | Q(
    reason=Reason.ANSWERS_AGAIN
)
_RECORDED_AS_SENT = [f"notice.{kind}" for kind in (EventKind.SENT_BY_HAND, EventKind.MAILED)]
_NOTICE_KEYS: dict[str, str] = {Step.SITE: "first_requests", Step.SEARCH: "search_requests"}


class _Look(NamedTuple):
    at: datetime
    state: str
    # It needs no second one.
    confirms: bool = False


class _Outcome(NamedTuple):
    name: str
    happened: datetime
    known: datetime | None = None


def findings_of(scope: MonthlyTally) -> FindingQuerySet:
    findings = scope.among(Finding.objects.order_by())
    return findings if scope.page_keys is None else findings.filter(page_key__in=scope.page_keys)


def _outcomes(looks: list[_Look]) -> Iterator[_Outcome]:
    """A removal is dated by the first look that found it gone, and counts once a second has confirmed it.

    Only a confirmed removal can be followed by a return, so a site's bad hour counts as neither.
    """
    gone_since: datetime | None = None
    is_removed = was_partly = False
    for place, look in enumerate(sorted(looks)):
        if look.state == State.REMOVED:
            gone_since = gone_since or look.at
            if not is_removed and (look.confirms or look.at - gone_since >= SECOND_CHECK_AFTER):
                is_removed, was_partly = True, False
                yield _Outcome("removed", gone_since, look.at)
            continue
        gone_since = None
        # With no look before it, the removal was recorded without a check.
        if look.state == State.REAPPEARED and (is_removed or place == 0):
            is_removed = False
            yield _Outcome("reappeared", look.at)
        elif look.state == State.PARTLY_REMOVED and not (is_removed or was_partly):
            was_partly = True
            yield _Outcome("partly_removed", look.at)
    if gone_since and not is_removed:
        yield _Outcome("unconfirmed", gone_since)


def _looks(findings: list[Any]) -> defaultdict[UUID, list[_Look]]:
    looks = defaultdict(list)
    checks = Check.objects.filter(_TELLING, finding__in=[row.pk for row in findings]).order_by()
    for finding_id, at, state in checks.values_list("finding", "at", "state"):
        looks[finding_id].append(_Look(at, state))
    for row in findings:
        if row.removed_at:
            looks[row.pk].append(_Look(row.removed_at, State.REMOVED))
        for at in filter(None, (row.verified_at, row.imported_at)):
            looks[row.pk].append(_Look(at, State.REMOVED, confirms=True))
        if row.reappeared_at and row.state == State.REAPPEARED and not looks[row.pk]:
            looks[row.pk].append(_Look(row.reappeared_at, State.REAPPEARED))
    return looks


def _count_finding(tally: MonthlyTally, row: Any, looks: list[_Look]) -> None:
    outcomes = [_Outcome("found" if row.candidate_id else "brought", row.created_at), *_outcomes(looks)]
    if delisted_at := min(filter(None, (row.google_delisted_at, row.bing_delisted_at)), default=None):
        outcomes.append(_Outcome("delisted", delisted_at))
    # A set, so that one which comes and goes counts once a month.
    for name, month in {(each.name, tally.month_for(each.happened, each.known)) for each in outcomes}:
        tally.count(name, month)


def _count_findings(tally: MonthlyTally, findings: QuerySet[Finding]) -> None:
    if tally.first_open:
        # Each outcome moves one of these dates, so the checks of all other findings need no reading.
        since = {f"{name}__gte": tally.first_open.start for name in _DATES}
        findings = findings.filter(Q(**since, _connector=Q.OR))
    columns = ("pk", "candidate_id", "state", "imported_at", *_DATES)
    rows = (
        findings.annotate(imported_at=F("imported_removal__at")).values_list(*columns, named=True).iterator()
    )
    while part := list(islice(rows, CHUNK)):
        looks = _looks(part)
        for row in part:
            _count_finding(tally, row, looks[row.pk])


def _count_notices(tally: MonthlyTally, notices: QuerySet[Notice]) -> None:
    """Staff may record a sending some days after it."""
    entries = tally.among(Entry.objects.filter(action__in=_RECORDED_AS_SENT), "case_id")
    if tally.frozen_at:
        entries = entries.filter(at__gte=tally.frozen_at)
    recorded = dict(entries.values_list("subject", "at"))
    for pk, step, sent_at in notices.order_by().values_list("pk", "step", "sent_at").iterator():
        if sent_at:
            tally.count(_NOTICE_KEYS.get(step, "follow_ups"), tally.month_for(sent_at, recorded.get(str(pk))))


def count(tally: MonthlyTally, left_out: Collection[UUID]) -> None:
    _count_findings(tally, findings_of(tally).standing().exclude(case__in=left_out))
    _count_notices(
        tally, tally.among(Notice.objects.filter(state=NoticeState.SENT)).exclude(case__in=left_out)
    )
