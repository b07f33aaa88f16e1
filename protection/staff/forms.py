"""The forms of sign-in and of account administration."""

import unicodedata
from typing import Any

from allauth.account import forms as account_forms
from allauth.mfa.base import forms as factor_forms
from allauth.mfa.totp import forms as totp_forms
from allauth.mfa.webauthn.forms import AddWebAuthnForm
from django import forms
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy as _

from protection.staff import tokens
from protection.staff.administration import accounts
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.web.editing import EditForm

PASSWORD_HINT = _("At least 12 characters. A few unrelated words make a good one.")
EMAIL_HINT = _("Optional. Alerts go here. They never name a client.")
ROLE_CHOICES = [
    (Role.CASEWORKER, _("Caseworker: works on the cases assigned to them")),
    (Role.REVIEWER, _("Reviewer: decides on candidates, and sees no names")),
    (Role.SUPERVISOR, _("Supervisor: sees every case, and approves searches and sources")),
    (Role.AUDITOR, _("Auditor: reads the audit log")),
    (Role.ADMIN, _("Admin: manages accounts and settings, and sees no case")),
]


class Relabelled(forms.Form):
    """Gives allauth's fields our own words, and drops placeholders that only repeat the label."""

    words: dict[str, tuple[Any, Any]] = {}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, (label, hint) in self.words.items():
            self.fields[name].label, self.fields[name].help_text = label, hint
            self.fields[name].widget.attrs.pop("placeholder", None)
        self.fields[next(iter(self.words))].widget.attrs["autofocus"] = not self.is_bound


class SignIn(Relabelled, account_forms.LoginForm):
    words = {"login": (_("Name"), ""), "password": (_("Password"), "")}

    def clean_login(self) -> str:
        return accounts.normal_name(self.cleaned_data["login"])


class PasswordAgain(Relabelled, account_forms.ReauthenticateForm):
    words = {"password": (_("Password"), "")}


class ChangePassword(Relabelled, account_forms.ChangePasswordForm):
    words = {
        "oldpassword": (_("Current password"), ""),
        "password1": (_("New password"), PASSWORD_HINT),
        "password2": (_("New password again"), ""),
    }


class TypedCode(Relabelled):
    def clean_code(self) -> str:
        """Apps show a code with a space in it, and a Japanese keyboard types full-width digits."""
        self.cleaned_data["code"] = "".join(unicodedata.normalize("NFKC", self.cleaned_data["code"]).split())
        return super().clean_code()  # type: ignore[misc]


class GiveCode(TypedCode, factor_forms.AuthenticateForm):
    words = {"code": (_("Code"), _("The six digits from your authenticator app, or one recovery code."))}


class ConfirmApp(TypedCode, totp_forms.ActivateTOTPForm):
    words = {"code": (_("Code"), _("The six digits that the app now shows."))}


def _new_password(label: Any, hint: Any = "") -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=hint, strip=False, widget=widget)


def _name() -> forms.CharField:
    hint = _("Used to sign in, and shown to colleagues. It cannot be changed later.")
    return forms.CharField(label=_("Name"), help_text=hint, max_length=accounts.MAX_NAME_LENGTH)


class Welcome(forms.Form):
    name = _name()
    email = forms.EmailField(
        label=_("Email address"),
        help_text=_(
            "Warnings go here, such as a failed backup. Without it, you see them only in the portal."
        ),
        required=False,
        max_length=254,
    )
    password = _new_password(_("New password"), PASSWORD_HINT)
    again = _new_password(_("New password again"))

    def __init__(self, data: Any, staff: Staff | None) -> None:
        super().__init__(data)
        self.staff = staff
        if staff:
            del self.fields["name"]
            if staff.email or not staff.has_role(Role.ADMIN):
                del self.fields["email"]

    def clean_password(self) -> str:
        owner = self.staff or Staff(username=self.cleaned_data.get("name", ""))
        validate_password(self.cleaned_data["password"], owner)
        return self.cleaned_data["password"]

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError(_("The two passwords are not the same."))


class Email(EditForm):
    email = forms.EmailField(label=_("Email address"), help_text=EMAIL_HINT, required=False, max_length=254)


class Account(Email):
    roles = forms.TypedMultipleChoiceField(
        label=_("Roles"), choices=ROLE_CHOICES, coerce=Role, widget=forms.CheckboxSelectMultiple
    )


class NewAccount(Account):
    name = _name()
    field_order = ["name"]


class AccountFilter(forms.Form):
    q = forms.CharField(label=_("Name"), required=False)
    role = forms.ChoiceField(label=_("Role"), required=False, choices=[("", _("Any role")), *Role.choices])


class NewToken(forms.Form):
    label = forms.CharField(label=_("What is it for?"), max_length=100)
    days = forms.IntegerField(
        label=_("Days until it expires"),
        min_value=1,
        max_value=tokens.LONGEST_DAYS,
        initial=tokens.DEFAULT_DAYS,
    )


class AddPasskey(AddWebAuthnForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].label = _("Name")
