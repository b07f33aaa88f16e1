"""How well notices have worked, by site, route, month and recipient. It holds nothing about any client."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby
from statistics import median
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from protection import tables
from protection.audit import chain as audit
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns import listing
from takedowns.files import File
from takedowns.models import Finding, Item, NoticeState, State
from takedowns.models.findings import FindingQuerySet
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


@dataclass(frozen=True)
class _Request:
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
    theirs = Exists(findings.standing().filter(pk=OuterRef("finding")))
    items = Item.objects.filter(theirs, notice__state=NoticeState.SENT)
    rows = items.order_by("finding_id", "notice__sent_at").values_list(
        *("finding_id", "finding__site_key", "notice__route", "notice__recipient", "notice__sent_at"),
        *("finding__removed_at", "finding__verified_at", "finding__state"),
    )
    requests = (
        _Request(
            finding, site, route, recipient, sent_at, gone if verified and state == State.REMOVED else None
        )
        for finding, site, route, recipient, sent_at, gone, verified, state in rows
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
    histories = [
        history
        for history in _histories(findings)
        if (since or date.min) <= timezone.localdate(history[0].sent_at) <= (until or date.max)
    ]
    firsts = [history[0] for history in histories]
    samples = {first.site: first.finding for first in firsts}
    names = listing.site_names(Finding.objects.filter(pk__in=samples.values()))
    months = _outcomes((f"{timezone.localdate(first.sent_at):%Y-%m}", _days(first)) for first in firsts)
    return Report(
        total=next(iter(_outcomes((_("All"), _days(first)) for first in firsts)), None),
        sites=_outcomes((names.get(first.site, ""), _days(first)) for first in firsts),
        routes=_outcomes(_credited(histories, lambda request: str(ROUTES[request.route].title))),
        months=sorted(months, key=lambda outcome: outcome.name),
    )


def track_records() -> dict[str, Outcome]:
    """By the recipient's id, over every case."""
    trials = _credited(_histories(Finding.objects.all()), lambda request: str(request.recipient))
    return {outcome.name: outcome for outcome in _outcomes(trials)}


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
