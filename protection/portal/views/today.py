from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from cases import hooks
from protection.audit import checkpoints
from protection.jobs import clock, ledger
from protection.portal import checklist
from protection.staff.models import Staff
from protection.staff.roles import ANY_ROLE, Role
from protection.staff.signin.access_control import StaffRequest, allow


def _to_do(staff: Staff) -> list[hooks.ToDo]:
    items = [item for items in hooks.to_do(staff) for item in items]
    if staff.has_role(Role.ADMIN):
        items.append(
            hooks.ToDo(_("Failed jobs"), ledger.dead_letters().count(), reverse("portal:dead_letters"))
        )
    if staff.has_role(Role.AUDITOR) and checkpoints.known_fault():
        items.append(hooks.ToDo(_("The audit log is not whole."), 1, reverse("audit_log"), urgent=True))
    if staff.has_role(Role.ADMIN, Role.SUPERVISOR) and not clock.is_trusted():
        items.append(hooks.ToDo(_("Confirm the server’s date"), 1, reverse("portal:clock"), urgent=True))
    return sorted((item for item in items if item.count), key=lambda item: not item.urgent)


@allow(*ANY_ROLE)
def today(request: StaffRequest) -> HttpResponse:
    staff = request.user
    context: dict[str, object] = {"to_do": _to_do(staff)}
    if staff.has_role(Role.SUPERVISOR):
        context["promotions"] = staff.unread_promotions.select_related("subject").order_by("at")
    if staff.has_role(Role.ADMIN) and not settings.PRACTICE:
        steps = checklist.steps(staff)
        context["steps"] = [] if all(step.done for step in steps) else steps
    elif staff.has_role(Role.CASEWORKER):
        context["alone"] = not checklist.can_approve(Staff.with_role(Role.CASEWORKER))
    return render(request, "portal/waiting.html" if request.htmx else "portal/today.html", context)
