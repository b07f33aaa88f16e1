"""One-time links with which people choose their own password, so that no admin ever knows it."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.core.refusals import Refused
from protection.staff.administration import accounts
from protection.staff.models import Invitation, Staff
from protection.staff.roles import Role
from protection.staff.tokens import digest

# Long enough for a link made on Friday to be used on Monday.
LIFETIME = timedelta(days=4)


class Expired(Refused):
    status = 404

    def __init__(self) -> None:
        super().__init__("link_expired", _("This link has been used or has expired. Ask for a new one."))


@transaction.atomic
def issue(staff: Staff | None) -> str:
    """Returns the link's path, and cancels any earlier link. With no account, it makes the first admin."""
    secret = secrets.token_urlsafe(32)
    Invitation.objects.filter(staff=staff).delete()
    Invitation.objects.create(staff=staff, digest=digest(secret), expires_at=timezone.now() + LIFETIME)
    return reverse("staff:welcome", args=[secret])


def find(secret: str) -> Invitation:
    invitation = Invitation.objects.filter(digest=digest(secret), expires_at__gt=timezone.now()).first()
    if invitation is None or (invitation.staff is None and Staff.with_role(Role.ADMIN)):
        raise Expired
    return invitation


@transaction.atomic
def accept(secret: str, password: str, name: str = "", email: str = "") -> Staff:
    invitation = find(secret)
    staff = invitation.staff
    # Of two requests at the same moment, only one deletes the row.
    if not invitation.delete()[0]:
        raise Expired
    if staff is None:
        return accounts.create(name, [Role.ADMIN], actor=audit.Actor.SYSTEM, password=password, email=email)
    staff.set_password(password)
    staff.save(update_fields=["password"])
    if email:
        accounts.change_own_email(staff, email)
    audit.record("staff.password_set", actor=staff)
    return staff
