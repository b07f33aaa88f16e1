"""Staff sign-in, sessions and tokens."""

from protection.settings import environment as env

AUTH_USER_MODEL = "staff.Staff"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "portal:today"

PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.ScryptPasswordHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
]
_RULES = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_RULES}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_RULES}.CommonPasswordValidator"},
    {"NAME": f"{_RULES}.NumericPasswordValidator"},
    {"NAME": f"{_RULES}.UserAttributeSimilarityValidator"},
]

SESSION_ENGINE = "protection.staff.signin.sessions"
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
SESSION_COOKIE_AGE = 24 * 3600
IDLE_MINUTES = env.integer("PROTECTION_IDLE_MINUTES", 30, least=1)
# Browsers share cookies between ports, so the demo would sign people out of the real portal.
SESSION_COOKIE_NAME = "practice" if env.PRACTICE else "sessionid"

ACCOUNT_ADAPTER = "protection.staff.signin.adapters.Accounts"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_REAUTHENTICATION_METHODS = ["password"]
ACCOUNT_FORMS = {
    "login": "protection.staff.forms.SignIn",
    "reauthenticate": "protection.staff.forms.PasswordAgain",
    "change_password": "protection.staff.forms.ChangePassword",
}
# A whole office shares one address. Wrong passwords and codes are also counted for each account.
ACCOUNT_RATE_LIMITS = {"login": "60/m/ip", "login_failed": "20/m/ip,5/5m/key"}

MFA_ADAPTER = "protection.staff.signin.adapters.SecondFactors"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_TOTP_ISSUER = "Protection"
# One step either way, for a phone whose clock is a little off.
MFA_TOTP_TOLERANCE = 1
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_FORMS = {
    "authenticate": "protection.staff.forms.GiveCode",
    "activate_totp": "protection.staff.forms.ConfirmApp",
    "add_webauthn": "protection.staff.forms.AddPasskey",
}

# Used until an admin saves the organisation's details.
ORGANISATION_NAME = env.text("PROTECTION_ORGANISATION_NAME")
ORGANISATION_EMAIL = env.text("PROTECTION_ORGANISATION_EMAIL")
