"""Second factors, which django-allauth stores."""

from allauth.mfa.models import Authenticator
from django.db.models import QuerySet

from protection.staff.models import Staff


def in_use() -> QuerySet[Authenticator]:
    """Authenticator apps and passkeys. Recovery codes only stand in for one of them."""
    return Authenticator.objects.exclude(type=Authenticator.Type.RECOVERY_CODES)


def of(staff: Staff) -> QuerySet[Authenticator]:
    return in_use().filter(user=staff).order_by("created_at")


def recovery_codes_left(staff: Staff) -> int:
    codes = Authenticator.objects.filter(user=staff, type=Authenticator.Type.RECOVERY_CODES).first()
    return len(codes.wrap().get_unused_codes()) if codes else 0


def remove_all(staff: Staff) -> None:
    Authenticator.objects.filter(user=staff).delete()
