"""Counts by month, in a form that adds up over cases. So a case's share can be kept, or added, by itself.

In format 1 a month is a JSON object of whole numbers:

- `NAME` counts what happened in it, or how things stood at its end.
- `NAME:GAP` counts the people for whom NAME held in it, and last held GAP months before; 0 means never. From
  that, any range of months gives how many different people it had, though nothing tells them apart.
- `response:MINUTES` counts the first responses that took so long.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from takedowns.reports.monthly.months import Month

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])
Counts = Mapping[str, int]
RESPONSE = "response"
# People with at least one kind of harm.
ANY_HARM = "harm.any"


def harm_key(kind: str) -> str:
    return f"harm.{kind}"


def added(counts: Counts, more: Counts, sign: int = 1) -> dict[str, int]:
    """Unlike a Counter's sum, it keeps what is negative."""
    totals = {key: counts.get(key, 0) + sign * more.get(key, 0) for key in sorted({*counts, *more})}
    return {key: number for key, number in totals.items() if number}


@dataclass
class MonthlyTally:
    """One count in progress: of these cases or of all, for the months from `first_open` to that of `now`."""

    case_ids: Collection[UUID] | None = None
    first_open: Month | None = None
    # When the months before `first_open` were frozen.
    frozen_at: datetime | None = None
    now: datetime = field(default_factory=lambda: timezone.now())
    # If only the findings on some pages matter.
    page_keys: Collection[str] | None = None
    months: defaultdict[Month, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def __post_init__(self) -> None:
        self.running = Month.of(self.now)

    def among(self, rows: Rows, column: str = "case") -> Rows:
        return rows if self.case_ids is None else rows.filter(**{f"{column}__in": self.case_ids})

    def covers(self, month: Month) -> bool:
        return (self.first_open or month) <= month <= self.running

    def month_for(self, happened: datetime, known: datetime | None = None) -> Month | None:
        """What became known only after its month was frozen counts in the next open one, and is not lost."""
        month = Month.of(happened)
        if known and self.first_open and self.frozen_at and known >= self.frozen_at:
            month = max(month, self.first_open)
        if known and known >= self.now and month < self.running:
            return None  # it came in during this count, so it is the next one's
        return month if self.covers(month) else None

    def count(self, name: str, month: Month | None) -> None:
        if month and self.covers(month):
            self.months[month][name] += 1

    def count_person(self, name: str, months: Iterable[Month]) -> None:
        """`months` are all in which it held for one person, frozen ones too."""
        previous = None
        for month in sorted(set(months)):
            self.count(f"{name}:{month.after(previous) if previous else 0}", month)
            previous = month
