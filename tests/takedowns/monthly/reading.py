"""Short ways to read a report, and to give findings a history."""

from django.db import transaction

from takedowns.checks import states
from takedowns.models import Finding, Reason, State
from takedowns.reports.monthly import report
from takedowns.reports.monthly.months import Month, Period

VERDICTS = {
    "up": (State.LIVE, Reason.SERVED, True),
    "gone": (State.REMOVED, Reason.NOT_FOUND, False),
    "partly": (State.PARTLY_REMOVED, Reason.FILE_REMAINS, True),
    "busy": (State.UNKNOWN, Reason.SITE_FAULT, False),
    "answers": (State.UNKNOWN, Reason.NO_HASH, True),
}


def read(staff, since, until=None):
    """By the numbers of the months of 2030."""
    return report.read(Period.chosen(Month(2030, since), Month(2030, until or since)), actor=staff)


def counted(staff, since, until=None):
    """The period's figures that are not zero."""
    return {name: number for name, number in read(staff, since, until).total.items() if number}


def by_month(staff, name, since, until):
    return [each.figures[name] for each in read(staff, since, until).months]


@transaction.atomic
def seen(finding, verdict):
    state, reason, is_there = VERDICTS[verdict]
    states.record(Finding.objects.get(pk=finding.pk), state, reason, seen=is_there)
