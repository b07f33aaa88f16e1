"""What casework answers when a hook asks: its items on the Today page, and whether a case is urgent."""

from django.db.models import Count
from django.urls import reverse

from cases.casework.filters import NEEDS
from cases.hooks import ToDo
from cases.models import Case
from protection.staff.models import Staff


def is_urgent(case_id: str) -> bool:
    return Case.objects.filter(pk=case_id, urgent=True).exists()


def items(staff: Staff) -> list[ToDo]:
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
