"""Where removal stands on each of a case's sites, and what is to be done next there."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Q
from django.utils import timezone

from cases.models import Case
from takedowns.findings import listing
from takedowns.models import Notice, NoticeFinding, NoticeState, State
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


def _need(notice: Notice, earlier: Notice | None, *, up: int, pursued: int, back: int) -> Need | None:
    """The worklist's order, from this case's rows alone."""
    now = timezone.now()
    if notice.state == NoticeState.UNCERTAIN:
        return Need.UNCERTAIN
    if notice.followed_at or not up:
        return None
    if notice.state == NoticeState.SENT:
        if not pursued:
            return None
        if notice.is_overdue:
            return Need.OVERDUE
        return Need.FOLLOW_UP if notice.remind_at and notice.remind_at <= now else Need.WAITING
    if notice.state in (NoticeState.QUEUED, NoticeState.SENDING):
        return Need.WAITING
    if back:
        return Need.CAME_BACK
    if earlier and earlier.is_overdue:
        return Need.OVERDUE
    if notice.state == NoticeState.APPROVED:
        return Need.TO_SEND
    return Need.FOLLOW_UP if notice.follows_id else Need.TO_APPROVE


def _notices(case: Case, *, held: bool) -> dict[str, list[SiteNotice]]:
    rows = case.notices.exclude(state=NoticeState.CANCELLED).defer("host", "answers", "frozen")
    notices: dict[UUID | None, Notice] = {notice.pk: notice for notice in rows}
    up = ~Q(finding__state=State.REMOVED)
    counts = (
        NoticeFinding.objects.filter(finding__case=case, finding__retracted_at=None, finding__stopped=False)
        .values_list("finding__site_key", "notice")
        .annotate(
            up=Count("pk", filter=up),
            pursued=Count("pk", filter=up & Q(finding__exhausted_at=None)),
            back=Count("pk", filter=Q(finding__state=State.REAPPEARED)),
        )
    )
    found = defaultdict(list)
    for key, notice_id, still_up, pursued, back in counts:
        if notice := notices.get(notice_id):
            earlier = notices.get(notice.follows_id)
            need = _need(notice, earlier, up=still_up, pursued=pursued, back=back)
            if held and need and need != Need.UNCERTAIN:
                need = Need.HELD
            clock = earlier if earlier and not notice.sent_at else notice
            due_at = (clock.deadline_at or clock.remind_at) if need else None
            found[key].append(SiteNotice(notice, need, due_at, clock.deadline_at is not None))
    return found


def _pressure(each: SiteNotice) -> tuple[bool, int, float]:
    return each.need is None, each.need or 0, -each.notice.created_at.timestamp()


def _order(row: SiteStanding) -> tuple[bool, bool, bool, int, float]:
    due_at = row.leading and row.leading.due_at
    # What is in no notice yet comes after the drafts.
    need = Need.WAITING if row.next_action == "draft" else row.need or max(Need)
    return not row.is_urgent, not row.next_action, not row.site.up, need, due_at.timestamp() if due_at else 0


def standings(case: Case, *, held: bool = False) -> list[SiteStanding]:
    """Those that need somebody come first, then those with most still up. `held`: notices are suspended."""
    notices = _notices(case, held=held)
    rows = (
        SiteStanding(site, min(notices[site.key], key=_pressure, default=None), len(notices[site.key]))
        for site in listing.sites(case)
    )
    return sorted(rows, key=_order)
