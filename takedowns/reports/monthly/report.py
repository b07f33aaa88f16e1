"""The report for one period, as the page, the files and the API all give it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Min
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from cases.models import Case
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns.models import Amendment, MonthTotals
from takedowns.reports.monthly import figures, freezing
from takedowns.reports.monthly.figures import Figures
from takedowns.reports.monthly.months import Month, Period

# As many columns as have room for their numbers.
MONTHS_CHARTED = 12
CHARTED = ("new", "active", "notices", "removed")
# The usual threshold of official statistics.
SMALL_COUNT = 5


@dataclass(frozen=True)
class MonthAmended:
    month: Month
    at: datetime
    changes: dict[str, int]


@dataclass(frozen=True)
class ReportedMonth:
    month: Month
    frozen: bool
    figures: Figures
    amendments: list[MonthAmended]

    @property
    def status(self) -> str:
        if not self.frozen:
            return _("Provisional")
        return _("Amended") if self.amendments else _("Frozen")


@dataclass(frozen=True)
class ColumnChart:
    title: str
    columns: list[tuple[str, int]]

    @property
    def top(self) -> int:
        return max(1, *(number for _label, number in self.columns))


@dataclass(frozen=True)
class MonthlyReport:
    period: Period
    made_at: datetime
    total: Figures
    # The period's months. A single month comes with those before it, to compare it with.
    shown: list[ReportedMonth]

    @property
    def months(self) -> list[ReportedMonth]:
        return [each for each in self.shown if each.month >= self.period.since]

    @property
    def amendments(self) -> list[MonthAmended]:
        return [amendment for each in self.shown for amendment in each.amendments]

    @property
    def is_frozen(self) -> bool:
        return self.shown[-1].frozen

    @property
    def is_amended(self) -> bool:
        return any(each.amendments for each in self.months)

    @property
    def title(self) -> str:
        return span(self.period.since, self.period.until)

    @property
    def has_small_counts(self) -> bool:
        return any(is_small(name, number) for each in self.months for name, number in each.figures.items())

    @property
    def charted_span(self) -> str:
        return span(self.shown[-MONTHS_CHARTED:][0].month, self.period.until)

    @property
    def charts(self) -> list[ColumnChart]:
        months = self.shown[-MONTHS_CHARTED:]
        return [
            ColumnChart(
                str(figures.LABELS[name]),
                [(date_format(each.month.first_day, "M"), int(each.figures[name] or 0)) for each in months],
            )
            for name in CHARTED
        ]


def in_words(month: Month) -> str:
    return date_format(month.first_day, "YEAR_MONTH_FORMAT")


def span(since: Month, until: Month) -> str:
    if since == until:
        return in_words(since)
    return _("%(since)s to %(until)s") % {"since": in_words(since), "until": in_words(until)}


def is_small(name: str, number: float | None) -> bool:
    """Only a kind of harm says something about a person that a reader who knows them might not know."""
    is_kind = name in figures.HARMS.labels and name != figures.NO_HARM
    return is_kind and 0 < abs(number or 0) < SMALL_COUNT


def earliest() -> Month:
    """The first month with anything in it."""
    firsts = (
        MonthTotals.objects.aggregate(first=Min("month"))["first"],
        Case.objects.aggregate(first=Min("created_at"))["first"],
    )
    return min([Month.running(), *(Month.of(first) for first in firsts if first)])


def _amendments(months: list[Month]) -> list[MonthAmended]:
    rows = Amendment.objects.filter(month__range=(months[0].first_day, months[-1].first_day))
    found = (MonthAmended(Month.of(row.month), row.at, figures.changes(row.counts)) for row in rows)
    return [amendment for amendment in found if amendment.changes]


def read(period: Period, *, actor: Staff) -> MonthlyReport:
    """It covers every case, so it is for those who may see every case."""
    require_role(actor, Role.SUPERVISOR)
    freezing.freeze_finished()
    months = period.months
    if len(months) == 1:
        since = max(earliest(), period.until.plus(1 - MONTHS_CHARTED))
        months = since.through(period.until) or months
    first_open = freezing.first_open(freezing.current()) or months[0]
    counts = freezing.open_months() if period.until >= first_open else {}
    counts = freezing.stored(months[0], months[-1]) | counts
    amendments = _amendments(months)
    shown = [
        ReportedMonth(
            month,
            month < first_open,
            figures.of([counts.get(month, {})]),
            [amendment for amendment in amendments if amendment.month == month],
        )
        for month in months
    ]
    total = figures.of([counts.get(month, {}) for month in period.months])
    return MonthlyReport(period, timezone.now(), total, shown)
