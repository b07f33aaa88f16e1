"""What casework answers when a hook asks: whether a case is urgent."""

from cases.models import Case


def is_urgent(case_id: str) -> bool:
    return Case.objects.filter(pk=case_id, urgent=True).exists()
