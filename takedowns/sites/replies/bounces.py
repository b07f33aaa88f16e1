"""Email addresses from which a notice came back. The mark is on every recipient that has the address."""

from datetime import datetime

from django.db import transaction

from protection.audit import chain as audit
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns.models import Recipient


def _sharing(email: str) -> list[Recipient]:
    return [
        each for each in Recipient.objects.only("email", "bounced_at") if each.email.lower() == email.lower()
    ]


def marked_at(email: str) -> datetime | None:
    marked = Recipient.objects.exclude(bounced_at=None).only("email", "bounced_at")
    return next((each.bounced_at for each in marked if each.email.lower() == email.lower()), None)


def mark(email: str, at: datetime) -> None:
    ids = [each.pk for each in _sharing(email) if not each.bounced_at]
    Recipient.objects.filter(pk__in=ids).update(bounced_at=at)


def unmark_since(at: datetime) -> None:
    """Takes back one call of `mark`."""
    Recipient.objects.filter(bounced_at=at).update(bounced_at=None)


@transaction.atomic
def unmark(recipient: Recipient, *, actor: Staff) -> Recipient:
    require_role(actor, Role.CASEWORKER)
    if recipient.bounced_at:
        Recipient.objects.filter(pk__in=[each.pk for each in _sharing(recipient.email)]).update(
            bounced_at=None
        )
        recipient.bounced_at = None
        audit.record("recipient.unmarked", actor=actor, subject=recipient)
    return recipient
