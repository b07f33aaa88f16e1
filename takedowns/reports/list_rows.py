"""The rows of a case's three lists, ready to print.

A template takes far longer than Python to reverse a route or translate a word for each of fifty rows.
"""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from protection.web import routes
from protection.web.tags import age
from takedowns.findings.listing import Site
from takedowns.models import Finding, Notice, NoticeState, State, Step
from takedowns.models.desk.sites import site_id
from takedowns.reports.by_site import SiteNotice, SiteStanding
from takedowns.reports.worklist import Need

# No cell is wider than this.
ADDRESS_CHARACTERS = 140


class FindingRow(NamedTuple):
    # Empty unless it can be ticked.
    tick: str
    url: str
    page: str
    file: str
    tone: str
    state: str
    unrequested: bool
    checked: str
    pick_url: str
    # Why a check could not tell.
    doubt: str
    shows_details: bool


def of_findings(findings: Iterable[Finding], unrequested: Collection[UUID]) -> list[FindingRow]:
    rows = []
    labels: dict[object, str] = {}
    for each in findings:
        standing, tone = each.is_standing, each.tone
        alike = each.stopped, standing, each.state, each.reason, tone
        if alike not in labels:
            labels[alike] = each.state_label
        in_doubt = standing and each.state == State.UNKNOWN and each.checked_at
        row = FindingRow(
            tick=str(each.pk) if standing else "",
            url=routes.address("takedowns:finding", each.pk),
            page=_("Address hidden") if each.stopped else each.relocated(each.page_url)[:ADDRESS_CHARACTERS],
            file="" if each.stopped else each.relocated(each.media_url)[:ADDRESS_CHARACTERS],
            tone=tone,
            state=labels[alike],
            unrequested=each.pk in unrequested,
            checked=age(each.checked_at),
            pick_url=routes.address("takedowns:pick", each.pk) if standing and each.needs_picking else "",
            doubt=each.get_reason_display() if in_doubt else "",
            shows_details=standing and each.shows_details,
        )
        rows.append(row)
    return rows


class NoticeRow(NamedTuple):
    notice: Notice
    url: str
    # Empty unless it can be ticked.
    tick: str
    name: str
    step: str
    state: str
    gone: str
    # Nothing unless it is still being waited for.
    due: str
    is_late: bool
    action: str


def _action(notice: Notice, *, is_late: bool) -> str:
    if notice.state == NoticeState.DRAFT:
        return _("Read and approve")
    if notice.is_returned:
        return _("Find another contact")
    if notice.state == NoticeState.APPROVED:
        return _("Send the notice")
    if notice.state == NoticeState.UNCERTAIN:
        return _("Record the result")
    return _("Follow up") if is_late else ""


def of_notices(notices: Iterable[Any]) -> list[NoticeRow]:
    """From `listing.notices`, whose annotations the type checker cannot see."""
    now, rows = timezone.now(), []
    steps, states = (
        cache(lambda step: str(Step(step).label)),
        cache(lambda state: str(NoticeState(state).label)),
    )
    share = _("%(part)s of %(total)s")
    for each in notices:
        waits = each.is_awaited
        due_at = (each.deadline_at or each.remind_at) if waits else None
        is_late = due_at is not None and due_at <= now
        row = NoticeRow(
            notice=each,
            url=routes.address("takedowns:notice", each.pk),
            tick="" if each.state == NoticeState.CANCELLED else str(each.pk),
            name=each.addressee,
            step=steps(each.step) + ("" if each.route == "general" else f" · {each.route_title}"),
            state=each.state_label if each.is_returned else states(each.state),
            gone=share % {"part": each.gone or 0, "total": each.size or 0},
            due=age(due_at) if due_at else "",
            is_late=is_late,
            action=_action(each, is_late=is_late),
        )
        rows.append(row)
    return rows


class SiteRow(NamedTuple):
    standing: SiteStanding
    site: Site
    leading: SiteNotice | None
    url: str
    is_late: bool
    # What to do about the leading notice, or else why there is nothing to do.
    words: str
    site_url: str


def _at_rest(row: SiteStanding) -> str:
    if row.need:
        on_its_way = row.leading and row.leading.notice.state != NoticeState.SENT and row.need != Need.HELD
        return "" if on_its_way else str(row.need.label)
    if row.site.up:
        return _("No steps left")
    return _("Waiting for the second check") if row.site.unverified else _("All removed")


def of_sites(standings: Iterable[SiteStanding]) -> list[SiteRow]:
    now, rows = timezone.now(), []
    for each in standings:
        url, is_late, words = "", False, _at_rest(each)
        if leading := each.leading:
            url = routes.address("takedowns:notice", leading.notice.pk)
            is_late = leading.due_at is not None and leading.due_at <= now
            if each.next_action == "notice":
                words = _action(leading.notice, is_late=True)
        rows.append(
            SiteRow(
                each,
                each.site,
                leading,
                url,
                is_late,
                words,
                routes.address("takedowns:site", site_id(each.site.key)),
            )
        )
    return rows
