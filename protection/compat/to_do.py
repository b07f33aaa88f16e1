"""The counts that Today showed for cases and removal, which the queue now lists as rows."""

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.casework.filters import NEEDS
from cases.hooks import ToDo
from cases.models import Case
from protection.compat import worklist
from protection.staff.models import Staff
from protection.staff.roles import Role
from takedowns.models import Pack, State
from takedowns.reports.worklist import URGENT, Need

_TO_DO = {
    Need.CAME_BACK: gettext_lazy("Notices for items that came back"),
    Need.UNCERTAIN: gettext_lazy("Notices that may or may not have been sent"),
    Need.OVERDUE: gettext_lazy("Notices past their legal deadline"),
    Need.FOLLOW_UP: gettext_lazy("Notices to follow up"),
    Need.TO_SEND: gettext_lazy("Notices to send"),
    Need.TO_APPROVE: gettext_lazy("Notices to approve"),
}


def of_cases(staff: Staff) -> list[ToDo]:
    needs = {name: need for name, need in NEEDS.items() if staff.has_role(need.role)}
    if not needs:
        return []
    wanted = {f"{name}_count": Count("pk", filter=need.condition(staff)) for name, need in needs.items()}
    counts = Case.objects.visible_to(staff).aggregate(**wanted)
    return [
        ToDo(str(need.label), count, f"{reverse('cases:list')}?need={name}", need.urgent)
        for name, need in needs.items()
        if (count := counts[f"{name}_count"])
    ]


def of_removal(staff: Staff) -> list[ToDo]:
    if not staff.has_role(Role.CASEWORKER):
        return []
    url, waiting = reverse("takedowns:worklist"), worklist.unrequested(staff)
    counts = worklist.counts(staff, _TO_DO)
    packs = Pack.objects.filter(
        ~Q(requested_by=staff), case__in=Case.objects.visible_to(staff), approved_by=None
    )
    return [
        *(
            ToDo(str(label), counts.get(need, 0), f"{url}?need={need}", need in URGENT)
            for need, label in _TO_DO.items()
        ),
        ToDo(
            _("Findings in no notice yet"),
            waiting[: ToDo.COUNT_UP_TO].count(),
            f"{url}#cases",
            waiting.filter(state=State.REAPPEARED).exists(),
        ),
        *(
            ToDo(_("Evidence packs to approve"), count, reverse("takedowns:packs", args=[case_id]))
            for case_id, count in packs.order_by().values_list("case").annotate(Count("pk"))
        ),
    ]
