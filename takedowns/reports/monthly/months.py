"""Calendar months in the organisation's time zone, and the periods that a report covers."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from protection.core.refusals import Refused

_WRITTEN = re.compile("(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2])")
# Longer than any grant runs, and still a PDF that somebody would read.
MOST_MONTHS = 120
# Japan's, as public bodies and most foundations use it.
FISCAL_YEAR_STARTS = 4


class Month(NamedTuple):
    year: int
    number: int

    @classmethod
    def of(cls, when: date) -> "Month":
        if isinstance(when, datetime):
            when = when.astimezone(timezone.get_default_timezone())
        return cls(when.year, when.month)

    @classmethod
    def running(cls) -> "Month":
        return cls.of(timezone.now())

    @classmethod
    def parse(cls, text: str) -> "Month":
        if not _WRITTEN.fullmatch(text):
            raise Refused("bad_month", _("Give a month as year and month, such as 2026-04."))
        return cls(*map(int, text.split("-")))

    def __str__(self) -> str:
        return f"{self.year:04}-{self.number:02}"

    @property
    def first_day(self) -> date:
        return date(self.year, self.number, 1)

    @property
    def start(self) -> datetime:
        return datetime(self.year, self.number, 1, tzinfo=timezone.get_default_timezone())

    def plus(self, months: int) -> "Month":
        years, index = divmod(self.number - 1 + months, 12)
        return Month(self.year + years, index + 1)

    def after(self, other: "Month") -> int:
        """By how many months."""
        return 12 * (self.year - other.year) + self.number - other.number

    def through(self, last: "Month") -> list["Month"]:
        return [self.plus(step) for step in range(last.after(self) + 1)]


@dataclass(frozen=True)
class Period:
    since: Month
    until: Month

    @classmethod
    def chosen(cls, since: Month | None = None, until: Month | None = None) -> "Period":
        """One end alone means that month, and neither the last finished one. It stops at the present."""
        running = Month.running()
        since = since or until or running.plus(-1)
        until = until or since
        if until < since:
            raise Refused("bad_period", _("The last month lies before the first."))
        if since > running:
            raise Refused("bad_period", _("That month has not begun."))
        until = min(until, running)
        if until.after(since) >= MOST_MONTHS:
            detail = _("A report covers at most %(count)d months.") % {"count": MOST_MONTHS}
            raise Refused("bad_period", detail)
        return cls(since, until)

    @classmethod
    def fiscal_year(cls, month: Month) -> "Period":
        """The one that holds this month, as far as it has come."""
        since = month.plus(-((month.number - FISCAL_YEAR_STARTS) % 12))
        return cls.chosen(since, since.plus(11))

    @property
    def months(self) -> list[Month]:
        return self.since.through(self.until)
