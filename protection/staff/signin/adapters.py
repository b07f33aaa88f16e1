"""Fits django-allauth to this installation."""

import base64
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.audit import chain as audit
from protection.staff.models import Staff
from protection.staff.signin import assurance, factors
from protection.vault import keys
from protection.web import live
from protection.web.security import client_ip

FACTOR_LABEL = "second_factor"
TOO_MANY = gettext_lazy("There have been too many wrong tries. Wait five minutes and try again.")
# The pages say these things themselves.
UNSAID = ("logged_in.txt", "recovery_codes_generated.txt")


class Accounts(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": gettext_lazy("The name or the password is not right."),
        "incorrect_password": gettext_lazy("The password is not right."),
        "too_many_login_attempts": TOO_MANY,
        "rate_limited": TOO_MANY,
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_client_ip(self, request: HttpRequest) -> str:
        """allauth only counts by it, so it gets the hash."""
        return client_ip.visitor(request)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's own key holds the Host header, so each spelling of the host would get its own tries."""
        return credentials.get("username", "").upper().lower()

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # A name that is no account's is not recorded: it is often a password typed in the wrong box.
        if staff := Staff.objects.filter(username__iexact=credentials.get("username", "")).first():
            audit.record("staff.wrong_password", actor=audit.Actor.SYSTEM, subject=staff)

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        return not assurance.is_fresh(self.request.session, assurance.FRESH_FOR_A_FORM)

    def respond_user_inactive(self, request: HttpRequest, user: Staff) -> HttpResponse:
        messages.error(request, _("This account is disabled. An admin can enable it."))
        return redirect("account_login")

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return redirect("staff:account").url

    def add_message(
        self, request: HttpRequest, level: int, template: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        if not str(template).endswith(UNSAID):
            super().add_message(request, level, template, *args, **kwargs)

    def logout(self, request: HttpRequest) -> None:
        super().logout(request)
        live.publish("staff")  # each socket checks its session on any event


class SecondFactors(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": gettext_lazy("That code is not right, or has been used already."),
        "cannot_delete_authenticator": gettext_lazy("This is your only second factor. Add another first."),
    }

    def encrypt(self, text: str) -> str:
        return base64.b64encode(keys.seal(keys.InstallationKey.STAFF, FACTOR_LABEL, text.encode())).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return keys.unseal(
            keys.InstallationKey.STAFF, FACTOR_LABEL, base64.b64decode(encrypted_text)
        ).decode()

    def can_delete_authenticator(self, authenticator: Authenticator) -> bool:
        return factors.of(authenticator.user).exclude(pk=authenticator.pk).exists()

    def generate_authenticator_name(self, user: Staff, type: Authenticator.Type) -> str:
        """allauth would call the first one "Master key", which means something else here."""
        return _("Passkey %(number)d") % {"number": factors.of(user).filter(type=type).count() + 1}
