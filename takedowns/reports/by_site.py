"""Where removal stands on each of a case's sites, and what is to be done next there."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Q

from cases.models import Case
from takedowns.findings import listing
from takedowns.models import Ask, Notice, NoticeState
from takedowns.models.desk.holders import is_live
from takedowns.reports import worklist
from takedowns.reports.worklist import URGENT, Need


@dataclass(frozen=True)
class SiteNotice:
    """A notice, as far as it concerns one site."""

    notice: Notice
    # None once there is nothing left to do about it there.
    need: Need | None
    # Its own deadline or reminder, or else that of the notice that it follows up.
    due_at: datetime | None
    is_deadline: bool


@dataclass(frozen=True)
class SiteStanding:
    site: listing.Site
    # The most pressing of its notices, or else the latest.
    leading: SiteNotice | None
    notices: int

    @property
    def need(self) -> Need | None:
        return self.leading.need if self.leading else None

    @property
    def is_urgent(self) -> bool:
        return self.need in URGENT or bool(self.site.back and self.site.unrequested)

    @property
    def next_action(self) -> str:
        """`notice`, `draft`, `look`, or nothing."""
        if self.need and self.need < Need.WAITING:
            return "notice"
        if self.site.unrequested:
            return "draft"
        return "look" if self.site.unclear else ""


def _notices(case: Case) -> dict[str, list[SiteNotice]]:
    rows = case.notices.exclude(state=NoticeState.CANCELLED).defer("host", "answers", "frozen")
    notices: dict[UUID | None, Notice] = {notice.pk: notice for notice in rows}
    asks = Ask.objects.filter(holder__in=case.holders.standing())
    counts = asks.values_list("holder__site_key", "notice").annotate(
        unmet=Count("pk", filter=is_live("holder__") & Q(settled=False))
    )
    needs, found = worklist.needs_in(case), defaultdict(list)
    for key, notice_id, unmet in counts:
        if notice := notices.get(notice_id):
            earlier = notices.get(notice.follows_id)
            need = needs.get(notice_id) if unmet or notice.state == NoticeState.UNCERTAIN else None
            clock = earlier if earlier and not notice.sent_at else notice
            due_at = (clock.deadline_at or clock.remind_at) if need else None
            found[key].append(SiteNotice(notice, need, due_at, clock.deadline_at is not None))
    return found


def _pressure(each: SiteNotice) -> tuple[bool, int, float]:
    return each.need is None, each.need or 0, -each.notice.created_at.timestamp()


def _order(row: SiteStanding) -> tuple[bool, bool, bool, bool, int, float]:
    due_at = row.leading and row.leading.due_at
    # What is in no notice yet comes after the drafts.
    need = Need.WAITING if row.next_action == "draft" else row.need or max(Need)
    return (
        not row.is_urgent,
        not row.next_action,
        not row.site.up,
        not row.site.details,
        need,
        due_at.timestamp() if due_at else 0,
    )


def standings(case: Case) -> list[SiteStanding]:
    """Those that need somebody come first, then those whose removal clears most pages."""
    notices = _notices(case)
    rows = (
        SiteStanding(site, min(notices[site.key], key=_pressure, default=None), len(notices[site.key]))
        for site in listing.sites(case)
    )
    return sorted(rows, key=_order)
