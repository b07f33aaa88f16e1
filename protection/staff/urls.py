"""Only the allauth views named here exist: there is no sign-up, and no reset by mail."""

from allauth.account import views as account
from allauth.mfa.base import views as factor
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.mfa.webauthn import views as passkey
from django.urls import URLPattern, include, path
from django.views.generic import RedirectView

from protection.staff.roles import ANY_ROLE
from protection.staff.signin.access_control import allow
from protection.staff.views import admin, entrance, own

_anyone = allow(*ANY_ROLE)
_fresh = allow(*ANY_ROLE, fresh=True)
_enrolling = allow(*ANY_ROLE, enrolling=True)
_to_account = _anyone(RedirectView.as_view(pattern_name="staff:account"))

_allauth = [
    path("login/", account.login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("reauthenticate/", _enrolling(account.reauthenticate), name="account_reauthenticate"),
    path("password/", _anyone(account.password_change), name="account_change_password"),
    path("2fa/", _to_account, name="mfa_index"),
    path("2fa/authenticate/", factor.authenticate, name="mfa_authenticate"),
    path("2fa/totp/activate/", _enrolling(totp.activate_totp), name="mfa_activate_totp"),
    path("2fa/totp/deactivate/", _fresh(totp.deactivate_totp), name="mfa_deactivate_totp"),
    path("2fa/recovery-codes/", _anyone(codes.view_recovery_codes), name="mfa_view_recovery_codes"),
    path(
        "2fa/recovery-codes/new/", _fresh(codes.generate_recovery_codes), name="mfa_generate_recovery_codes"
    ),
    path("2fa/passkeys/", _to_account, name="mfa_list_webauthn"),
    path("2fa/passkeys/add/", _enrolling(passkey.add_webauthn), name="mfa_add_webauthn"),
    path("2fa/passkeys/<int:pk>/remove/", own.remove_passkey, name="mfa_remove_webauthn"),
]
_own = [
    path("accounts/welcome/<slug:secret>/", entrance.welcome, name="welcome"),
    path("accounts/second-factor/", entrance.second_factor, name="second_factor"),
    path("accounts/me/", own.account, name="account"),
    path("accounts/tokens/", own.token_list, name="tokens"),
    path("accounts/tokens/<uuid:token_id>/revoke/", own.revoke_token, name="revoke_token"),
    path("accounts/changes/<int:pk>/seen/", own.acknowledge, name="acknowledge"),
    path("settings/staff/", admin.staff_list, name="list"),
    path("settings/staff/add/", admin.add, name="add"),
    path("settings/staff/<uuid:staff_id>/", admin.edit, name="edit"),
    path("settings/staff/<uuid:staff_id>/disable/", admin.disable, name="disable"),
    path("settings/staff/<uuid:staff_id>/enable/", admin.enable, name="enable"),
    path("settings/staff/<uuid:staff_id>/reset/", admin.reset, name="reset"),
]

urlpatterns = [path("accounts/", include(_allauth)), path("", include((_own, "staff")))]
api_urlpatterns: list[URLPattern] = []
