"""API tokens. Only a hash is stored, so a token is shown once."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from protection.audit import chain as audit
from protection.staff.models import Staff, Token
from protection.staff.roles import Role, require_role

DEFAULT_DAYS = 90
LONGEST_DAYS = 365


def digest(secret: str) -> str:
    """The secrets are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue(staff: Staff, *, actor: Staff | audit.Actor, label: str = "", days: int = DEFAULT_DAYS) -> str:
    secret = "pt_" + secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=min(days, LONGEST_DAYS))
    token = Token.objects.create(staff=staff, label=label, digest=digest(secret), expires_at=expires_at)
    audit.record("token.issued", actor=actor, subject=token, staff=staff.pk)
    return secret


@transaction.atomic
def revoke(token: Token, *, actor: Staff) -> None:
    if token.staff_id != actor.pk:
        require_role(actor, Role.ADMIN)
    Token.objects.filter(pk=token.pk).delete()
    audit.record("token.revoked", actor=actor, subject=token, staff=token.staff_id)


def owner(secret: str) -> Staff | None:
    valid = Token.objects.filter(digest=digest(secret), expires_at__gt=timezone.now(), staff__is_active=True)
    token = valid.select_related("staff").first()
    if token is None:
        return None
    # Only the day is kept, so that reading through the API does not write on every request.
    if token.used_on != (today := timezone.localdate()):
        Token.objects.filter(pk=token.pk).update(used_on=today)
    return token.staff
