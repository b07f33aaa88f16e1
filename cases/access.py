"""Who may open a case, and what every change to one begins and ends with."""

from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from cases.models import Case
from protection.audit import chain as audit
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Forbidden
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.web import live

# A member of staff, the client on their own page, or the system.
Anyone = Staff | Actor


def case_for(staff: Staff, case_id: UUID | str) -> Case:
    """Somebody else's case answers just as one that does not exist."""
    return get_object_or_404(Case.objects.visible_to(staff), pk=case_id)


def locked_for(case: Case, actor: Anyone, role: Role = Role.CASEWORKER) -> Case:
    """Locks and reloads the case, having checked that this person may change it."""
    if isinstance(actor, Staff):
        require_role(actor, role)
    case = case.locked()
    if case.is_erased:
        raise Http404
    if isinstance(actor, Staff) and not Case.objects.visible_to(actor).filter(pk=case.pk).exists():
        raise Forbidden("not_assigned", _("This case is not assigned to you."))
    return case


def locked_open(case: Case, actor: Anyone) -> Case:
    """As `locked_for`, for what a case no longer takes once it has ended."""
    case = locked_for(case, actor)
    if not case.is_open:
        raise case.wrong_state()
    return case


def locked_for_review(case: Case, actor: Staff) -> Case:
    """Also lets a reviewer in, who works on any case's candidates without seeing whose they are."""
    return locked_for(case, Actor.SYSTEM if actor.has_role(Role.REVIEWER) else actor)


def refuse_under_hold(case: Case) -> None:
    if case.legal_hold:
        raise Conflict("legal_hold", _("This case is under a legal hold, so nothing in it can be deleted."))


def note_read(
    action: str, case: Case, actor: Anyone, subject: audit.AuditSubject | None = None, **facts: object
) -> None:
    audit.record(action, actor=actor, case_id=case.pk, subject=subject, **facts)


def read_case(staff: Staff, case_id: UUID | str, part: str) -> Case:
    """`case_for`, with the look on record."""
    case = case_for(staff, case_id)
    note_read("case.viewed", case, staff, part=part)
    return case


def staff_or_none(actor: Anyone) -> Staff | None:
    return actor if isinstance(actor, Staff) else None


def changed(
    action: str, case: Case, actor: Anyone, subject: audit.AuditSubject | None = None, **facts: object
) -> None:
    """The last step of an action: tells open pages, and appends to the audit log."""
    live.publish("cases", case.pk)
    audit.record(action, actor=actor, case_id=case.pk, subject=subject, **facts)
