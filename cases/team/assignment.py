"""Who works on a case."""

from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext as _

from cases.access import changed, locked_for
from cases.models import Case, CaseState, Policy
from protection.audit.chain import Actor
from protection.core.refusals import Refused
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.web import live


def staff_with(role: Role) -> list[Staff]:
    return [staff for staff in Staff.objects.order_by("username") if staff.has_role(role)]


def on_duty() -> list[Staff]:
    return [staff for staff in Policy.current().on_duty.all() if staff.has_role(Role.CASEWORKER)]


def responsible(case: Case) -> list[Staff]:
    """Whom to tell about this case."""
    assigned = [staff for staff in case.assignees.all() if staff.has_role(Role.CASEWORKER)]
    return assigned or staff_with(Role.SUPERVISOR)


@transaction.atomic
def assign(case: Case, staff: Collection[Staff], *, actor: Staff) -> Case:
    """Replaces the assignees. A caseworker who leaves themselves out has handed the case over."""
    case = locked_for(case, actor)
    if not staff:
        raise Refused("assignee_needed", _("Choose at least one person."))
    if not all(member.has_role(Role.CASEWORKER) for member in staff):
        raise Refused("not_a_caseworker", _("A case can be assigned only to a caseworker or a supervisor."))
    for leaver in set(case.assignees.all()) - set(staff):
        live.publish_to(leaver.pk, live.ACCESS)
    case.assignees.set(staff)
    changed("case.assigned", case, actor, staff=sorted(str(member.pk) for member in staff))
    return case


def needs_supervisor() -> bool:
    return Case.objects.exclude(state=CaseState.ERASED).exists()


def has_orphans() -> bool:
    """Whether there is a case that nobody can open."""
    if staff_with(Role.SUPERVISOR):
        return False
    kept = Case.objects.exclude(state=CaseState.ERASED)
    return kept.exclude(assignees__in=staff_with(Role.CASEWORKER)).exists()


@transaction.atomic
def hand_to_supervisors(leaver: Staff) -> None:
    supervisors = [staff for staff in staff_with(Role.SUPERVISOR) if staff != leaver]
    # All the cases are locked before the first audit entry, which locks the head of the chain.
    cases = [case.locked() for case in Case.objects.filter(assignees=leaver).order_by("pk")]
    for case in cases:
        case.assignees.remove(leaver)
        case.assignees.add(*supervisors)
        changed("case.handed_over", case, Actor.SYSTEM, leaver)
