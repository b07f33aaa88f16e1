"""API tokens. Only a hash is stored, so a token is shown once."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from protection.audit import chain as audit
from protection.staff.models import Staff, Token

LIFETIME = timedelta(days=90)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue(staff: Staff, *, actor: Staff | audit.Actor) -> str:
    secret = "pt_" + secrets.token_urlsafe(32)
    token = Token.objects.create(staff=staff, digest=_digest(secret), expires_at=timezone.now() + LIFETIME)
    audit.record("token.issued", actor=actor, subject=token, staff=staff.pk)
    return secret


def owner(secret: str) -> Staff | None:
    valid = Token.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now())
    return Staff.objects.filter(is_active=True, tokens__in=valid).first()
