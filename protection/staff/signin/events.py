"""Notes each step of signing in, in the session and in the audit log. allauth reports them as signals."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.dispatch import receiver
from django.http import HttpRequest

from protection.audit import chain as audit
from protection.staff.models import Staff
from protection.staff.signin import assurance


@receiver(account.authentication_step_completed)
def step_completed(request: HttpRequest, method: str, user: Staff, **_: Any) -> None:
    if method == "password":
        assurance.note_password(request.session)
    elif method == "mfa":
        assurance.note_second_factor(request.session, user)


@receiver(account.user_logged_in)
def signed_in(request: HttpRequest, user: Staff, **_: Any) -> None:
    assurance.note_activity(request.session)
    audit.record("staff.signed_in", actor=user)


@receiver(account.user_logged_out)
def signed_out(user: Staff | None, **_: Any) -> None:
    if user:
        audit.record("staff.signed_out", actor=user)


@receiver(account.password_changed)
def password_changed(user: Staff, **_: Any) -> None:
    audit.record("staff.password_changed", actor=user)


@receiver(mfa.authenticator_added)
@receiver(mfa.authenticator_reset)
def factor_added(request: HttpRequest, user: Staff, authenticator: Authenticator, **_: Any) -> None:
    # Setting one up includes using it.
    assurance.note_second_factor(request.session, user)
    audit.record("staff.factor_added", actor=user, kind=authenticator.type)


@receiver(mfa.authenticator_removed)
def factor_removed(user: Staff, authenticator: Authenticator, **_: Any) -> None:
    audit.record("staff.factor_removed", actor=user, kind=authenticator.type)


@receiver(mfa.authenticator_used)
def factor_used(user: Staff, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        audit.record("staff.recovery_code_used", actor=user)


@receiver(mfa.authentication_failed)
def wrong_factor(user: Staff, **_: Any) -> None:
    audit.record("staff.wrong_factor", actor=audit.Actor.SYSTEM, subject=user)
