"""A case's findings and notices as one table, with a row for each finding in each notice."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import exporting
from cases.models import Case
from protection.documents import tables
from protection.staff.models import Staff
from protection.web.downloads import Attachment
from takedowns.models import Notice, NoticeFinding, NoticeState

CONTENT_TYPES = {"csv": tables.CSV_TYPE, "xlsx": tables.XLSX_TYPE}


def _header() -> list[str]:
    return [
        *(_("Page address"), _("File address"), _("State"), _("Last checked"), _("Removal confirmed")),
        *(_("Notice"), _("Recipient"), _("Route"), _("Step"), _("State of the notice")),
        *(_("Sent on"), _("Legal deadline"), _("Our reminder")),
    ]


def _cells(notice: Notice) -> list[object]:
    return [
        *(notice.reference, notice.recipient.name if notice.recipient else "", notice.route_title),
        *(notice.get_step_display(), notice.get_state_display(), notice.sent_at, notice.deadline_at),
        None if notice.deadline_at else notice.remind_at,
    ]


def _rows(case: Case) -> Iterator[list[object]]:
    notices = case.notices.for_list().exclude(state=NoticeState.CANCELLED)
    cells = {notice.pk: _cells(notice) for notice in notices}
    of_finding: dict[UUID, list[list[object]]] = defaultdict(list)
    items = NoticeFinding.objects.filter(notice__case=case).order_by("notice__created_at")
    for finding_id, notice_id in items.values_list("finding", "notice"):
        if notice_id in cells:
            of_finding[finding_id].append(cells[notice_id])
    for row in case.findings.standing().defer("memory"):
        confirmed = row.verified_at if row.is_verified_gone else None
        own = [row.page_url, row.media_url, row.state_label, row.checked_at, confirmed]
        yield from ([*own, *more] for more in of_finding[row.pk] or [[]])


def export(case: Case, kind: str, *, actor: Staff) -> Attachment:
    rows = exporting.read_and_record(
        case,
        actor,
        lambda case: list(_rows(case)),
        lambda case, rows: changed("tracker.exported", case, actor, format=kind, rows=len(rows)),
    )
    sheet = tables.Sheet(_("Tracker"), _header(), rows)
    data = tables.to_csv(sheet.header, rows) if kind == "csv" else tables.to_xlsx([sheet])
    return Attachment(data, f"tracker.{kind}", CONTENT_TYPES[kind])
