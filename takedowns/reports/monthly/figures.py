"""The figures that a report gives for some months, and their names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from takedowns.models import Harm
from takedowns.reports.monthly.tally import ANY_HARM, RESPONSE, Counts, harm_key

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Figures = Mapping[str, float | None]
MEDIAN = "median_response_hours"
NO_HARM = "harm_not_recorded"
# They say how things stood at a month's end, so a period has its last month's.
STANDING = ("unanswered", "unconfirmed")


@dataclass(frozen=True)
class Topic:
    name: str
    title: "StrOrPromise"
    labels: Mapping[str, "StrOrPromise"]
    # The figure of which the others are shares, drawn as bars.
    whole: str = ""


HARMS = Topic(
    "harms",
    _("Kinds of harm"),
    {
        **{f"harm_{kind.value}": kind.label for kind in Harm},
        NO_HARM: pgettext_lazy("harm", "No kind recorded"),
    },
    whole="active",
)
TOPICS = (
    Topic(
        "people",
        _("People helped"),
        {"new": _("New clients"), "active": _("Active clients"), "closed": _("Cases closed")},
    ),
    Topic(
        "response",
        _("First response"),
        {
            "answered": _("Requests answered"),
            MEDIAN: _("Median hours to first response"),
            "answered_in_a_day": _("Answered within 24 hours"),
            "unanswered": _("Not yet answered at the end"),
        },
    ),
    HARMS,
    Topic(
        "outcomes",
        _("What became of the findings"),
        {
            "removed": pgettext_lazy("report", "Removed"),
            "partly_removed": pgettext_lazy("report", "Partly removed"),
            "delisted": _("De-listed from search engines"),
            "reappeared": pgettext_lazy("report", "Reappeared"),
            "unconfirmed": _("Seen gone, not yet confirmed at the end"),
        },
    ),
    Topic(
        "findings",
        _("How the findings came to light"),
        {
            "findings": _("New findings"),
            "found": _("Found by the search"),
            "brought": _("Brought by the client"),
        },
        whole="findings",
    ),
    Topic(
        "notices",
        _("Notices"),
        {
            "notices": _("Notices sent"),
            "first_requests": _("First requests"),
            "follow_ups": _("Reminders and escalations"),
            "search_requests": _("Requests to search engines"),
        },
        whole="notices",
    ),
)
LABELS = {name: label for topic in TOPICS for name, label in topic.labels.items()}


def of(months: Sequence[Counts]) -> Figures:
    """For months that follow each other. A person counts once, in however many of them they appear."""
    sums: Counter[str] = Counter()
    waits: Counter[int] = Counter()
    for place, counts in enumerate(months):
        for key, number in counts.items():
            name, _colon, detail = key.partition(":")
            is_counted_already = 0 < int(detail or 0) <= place
            if name == RESPONSE:
                waits[int(detail)] += number
            elif not is_counted_already:
                sums[name] += number
    minutes = list(waits.elements())
    derived = {
        "answered": waits.total(),
        MEDIAN: round(median(minutes) / 60, 1) if minutes else None,
        "answered_in_a_day": sum(number for wait, number in waits.items() if wait < 24 * 60),
        **{f"harm_{kind.value}": sums[harm_key(kind)] for kind in Harm},
        NO_HARM: sums["active"] - sums[ANY_HARM],
        "findings": sums["found"] + sums["brought"],
        "notices": sums["first_requests"] + sums["follow_ups"] + sums["search_requests"],
        **{name: months[-1].get(name, 0) for name in STANDING},
    }
    return {name: derived.get(name, sums[name]) for name in LABELS}


def changes(difference: Counts) -> dict[str, int]:
    """By how much an amendment has moved each count."""
    return {name: int(number) for name, number in of([difference]).items() if number and name != MEDIAN}


def as_text(number: float | None) -> str:
    if number is None:
        return "—"
    return f"{number:,.1f}" if isinstance(number, float) else f"{number:,}"
