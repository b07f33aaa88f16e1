"""How well notices have worked, by site, route, month and recipient. It holds nothing about any client."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from itertools import groupby
from statistics import median
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper
from django.utils import timezone
from django.utils.translation import gettext as _

from protection import tables
from protection.audit import chain as audit
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns import listing
from takedowns.files import File
from takedowns.models import Finding, NoticeState, Recipient, TrackRecord
from takedowns.models.findings import VERIFIED_GONE, FindingQuerySet
from takedowns.routes import ROUTES


@dataclass(frozen=True)
class Outcome:
    name: str
    asked: int
    removed: int
    median_days: float | None

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.removed // self.asked


@dataclass(frozen=True)
class Report:
    total: Outcome | None
    sites: list[Outcome]
    routes: list[Outcome]
    months: list[Outcome]

    @property
    def sections(self) -> list[tuple[str, list[Outcome]]]:
        return [(_("Month"), self.months), (_("Route"), self.routes), (_("Site"), self.sites)]


class _Request(NamedTuple):
    """One finding in one sent notice."""

    finding: UUID
    site: str
    route: str
    recipient: UUID | None
    sent_at: datetime
    # Only once a second check has confirmed it.
    removed_at: datetime | None


# A name, and the days that removal took, if it has happened.
_Trial = tuple[str, float | None]


def _histories(findings: FindingQuerySet) -> list[list[_Request]]:
    """Each finding's requests in order, without any that were sent after it was gone."""
    asked = findings.standing().filter(items__notice__state=NoticeState.SENT)
    rows = asked.order_by("pk", "items__notice__sent_at").values_list(
        *("pk", "site_key", "items__notice__route", "items__notice__recipient", "items__notice__sent_at"),
        *("removed_at", ExpressionWrapper(VERIFIED_GONE, BooleanField())),
    )
    requests = (
        _Request(finding, site, route, recipient, sent_at, gone if verified else None)
        for finding, site, route, recipient, sent_at, gone, verified in rows
        if sent_at and not (gone and gone < sent_at)
    )
    return [list(group) for _finding, group in groupby(requests, lambda request: request.finding)]


def _days(request: _Request) -> float | None:
    return (request.removed_at - request.sent_at) / timedelta(days=1) if request.removed_at else None


def _credited(histories: Iterable[list[_Request]], name: Callable[[_Request], str]) -> Iterator[_Trial]:
    """All that were tried count as asked. The removal goes to the last, timed from its own first request."""
    for history in histories:
        firsts = {name(request): request for request in reversed(history)}
        yield from (
            (key, _days(first) if key == name(history[-1]) else None) for key, first in firsts.items()
        )


def _outcomes(trials: Iterable[_Trial]) -> list[Outcome]:
    groups: dict[str, list[float | None]] = defaultdict(list)
    for name, days in trials:
        groups[name].append(days)
    found = []
    for name, group in groups.items():
        taken = [days for days in group if days is not None]
        found.append(Outcome(name, len(group), len(taken), round(median(taken), 1) if taken else None))
    return sorted(found, key=lambda outcome: (-outcome.asked, outcome.name))


def report(staff: Staff, since: date | None = None, until: date | None = None) -> Report:
    """Of this person's cases, for the findings whose first notice left in that period."""
    findings = Finding.objects.visible_to(staff)
    day_of = cache(timezone.localdate)  # many findings share one notice
    histories = [
        history
        for history in _histories(findings)
        if (since or date.min) <= day_of(history[0].sent_at) <= (until or date.max)
    ]
    titles = {name: str(route.title) for name, route in ROUTES.items()}
    firsts = [history[0] for history in histories]
    samples = {first.site: first.finding for first in firsts}
    names = listing.site_names(Finding.objects.filter(pk__in=samples.values()))
    months = _outcomes((day_of(first.sent_at).isoformat()[:7], _days(first)) for first in firsts)
    return Report(
        total=next(iter(_outcomes((_("All"), _days(first)) for first in firsts)), None),
        sites=_outcomes((names.get(first.site, ""), _days(first)) for first in firsts),
        routes=_outcomes(_credited(histories, lambda request: titles[request.route])),
        months=sorted(months, key=lambda outcome: outcome.name),
    )


@ledger.handler("takedowns.count_track_records", Queue.CASEWORK, every=timedelta(hours=1))
def count_track_records(run: ledger.Run) -> None:
    trials = _credited(_histories(Finding.objects.all()), lambda request: str(request.recipient))
    found = {outcome.name: outcome for outcome in _outcomes(trials)}
    with run.commit():
        TrackRecord.objects.all().delete()
        TrackRecord.objects.bulk_create(
            TrackRecord(recipient_id=pk, asked=each.asked, removed=each.removed, median_days=each.median_days)
            for pk in Recipient.objects.values_list("pk", flat=True)
            if (each := found.get(str(pk)))
        )


@transaction.atomic
def spreadsheet(since: date | None = None, until: date | None = None, *, actor: Staff) -> File:
    require_role(actor, Role.CASEWORKER)
    columns = [_("Findings requested"), _("Removed"), _("Removal rate (%)"), _("Median days to removal")]
    data = tables.to_xlsx(
        tables.Sheet(
            title, [title, *columns], [(o.name, o.asked, o.removed, o.percent, o.median_days) for o in rows]
        )
        for title, rows in report(actor, since, until).sections
    )
    audit.record("report.exported", actor=actor)
    return File(data, "removal-report.xlsx", tables.XLSX_TYPE)
