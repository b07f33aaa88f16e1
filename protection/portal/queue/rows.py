"""What the queue is made of: piles of one kind of work, and their rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _

from cases.models import Case

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Urgent cases first, then whoever has waited longest.
OLDEST_FIRST = ("-urgent", "since", "pk")
# All that a row shows of a case.
CASE_FIELDS = ("reference", "display_name", "urgent")


class QueueView(models.TextChoices):
    ALL = "", _("All")
    URGENT = "urgent", _("Urgent")
    CLIENTS = "clients", _("Clients")
    REMOVAL = "removal", _("Removal")
    OTHER = "other", _("Other work")
    # Nothing in it is due, so it is no part of the others.
    WAITING = "waiting", _("Awaiting a reply")


@dataclass(frozen=True)
class QueueRow:
    what: "StrOrPromise"
    action: "StrOrPromise"
    url: str
    detail: "StrOrPromise" = ""
    case: Case | None = None
    since: date | None = None
    # `kind:id`, for the bulk actions. Empty if there is none for this row.
    tick: str = ""
    urgent: bool = False


@dataclass(frozen=True)
class Pile:
    """It has been counted, but its rows are loaded only if they reach the page."""

    key: str
    label: "StrOrPromise"
    view: QueueView
    count: int
    load: Callable[[slice], Iterable[QueueRow]]
    urgent: bool = False

    def is_in(self, view: QueueView) -> bool:
        if view is QueueView.ALL:
            return self.view is not QueueView.WAITING
        return self.urgent if view is QueueView.URGENT else self.view is view


@dataclass(frozen=True)
class Piles:
    """Several piles as one list that a paginator can cut."""

    piles: list[Pile]

    def __len__(self) -> int:
        return sum(pile.count for pile in self.piles)

    def __getitem__(self, part: slice) -> list[QueueRow]:
        rows: list[QueueRow] = []
        before = 0
        for pile in self.piles:
            start, stop = max(part.start - before, 0), min(part.stop - before, pile.count)
            if start < stop:
                rows += pile.load(slice(start, stop))
            before += pile.count
        return rows
