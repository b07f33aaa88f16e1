"""Loading findings and notices through the case's gate, and locking them for a change."""

from uuid import UUID

from django.db.models import Exists
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from cases.access import Anyone, locked_for
from cases.models import Case
from cases.models.case import belongs_to
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from takedowns.models import Finding, Import, Notice, Pack


def _visible(staff: Staff) -> Exists:
    return belongs_to(Case.objects.visible_to(staff))


def finding_for(staff: Staff, finding_id: UUID) -> Finding:
    rows = Finding.objects.defer("memory").select_related("case")
    return get_object_or_404(rows, _visible(staff), pk=finding_id)


def notice_for(staff: Staff, notice_id: UUID) -> Notice:
    return get_object_or_404(
        Notice.objects.select_related("case", "recipient"), _visible(staff), pk=notice_id
    )


def import_for(staff: Staff, import_id: UUID) -> Import:
    return get_object_or_404(Import, _visible(staff), pk=import_id)


def pack_for(staff: Staff, pack_id: UUID) -> Pack:
    return get_object_or_404(Pack, _visible(staff), pk=pack_id)


def working(case: Case, actor: Anyone) -> Case:
    case = locked_for(case, actor)
    if not case.is_working:
        raise case.wrong_state()
    return case


def stopped() -> Conflict:
    return Conflict("may_be_minor", _("This item may show a minor, so all work on it has stopped."))


def require_standing(finding: Finding) -> None:
    if finding.stopped:
        raise stopped()
    if finding.retracted_at:
        raise Conflict("retracted", _("This finding was retracted."))


def locked_finding(finding: Finding, actor: Anyone) -> Finding:
    """A fresh copy of a standing finding, with its working case locked."""
    finding = get_object_or_404(working(finding.case, actor).findings, pk=finding.pk)
    require_standing(finding)
    return finding


def locked_notice(notice: Notice, actor: Anyone) -> Notice:
    """A fresh copy, with its case locked, whatever state that is in."""
    return get_object_or_404(locked_for(notice.case, actor).notices, pk=notice.pk)
