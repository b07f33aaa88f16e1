"""What came down in the last seven days."""

from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import cast
from uuid import UUID

from django.utils import timezone

from cases.models import Case
from cases.models.case import CaseQuerySet, belongs_to
from protection.portal.queue.rows import CASE_FIELDS
from takedowns.models import Finding
from takedowns.models.findings import VERIFIED_GONE

DAYS = 7
CASES_SHOWN = 8


@dataclass(frozen=True)
class Week:
    # Each day's confirmed removals, the oldest day first.
    days: list[tuple[date, int]]
    # The cases with the latest ones, and how many each had.
    cases: list[tuple[Case, int]]

    @property
    def total(self) -> int:
        return sum(count for _day, count in self.days)

    @property
    def most(self) -> int:
        return max(count for _day, count in self.days)


def this_week(cases: CaseQuerySet) -> Week:
    """By the day on which a second check confirmed it. What has come back since does not count."""
    today = timezone.localdate()
    days = [today - timedelta(days=ago) for ago in reversed(range(DAYS))]
    starts = [timezone.make_aware(datetime.combine(day, time.min)) for day in days]
    gone = Finding.objects.standing().filter(belongs_to(cases), VERIFIED_GONE, verified_at__gte=starts[0])
    each_day, each_case = Counter[date](), Counter[UUID]()
    for case_id, at in gone.order_by("-verified_at").values_list("case", "verified_at"):
        each_day[days[bisect(starts, cast(datetime, at)) - 1]] += 1
        each_case[case_id] += 1
    latest = list(each_case)[:CASES_SHOWN]
    found = Case.objects.only(*CASE_FIELDS).in_bulk(latest)
    return Week([(day, each_day[day]) for day in days], [(found[pk], each_case[pk]) for pk in latest])
