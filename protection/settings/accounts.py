"""Staff sign-in."""

from protection.settings import environment as env
from protection.settings.core import REST_FRAMEWORK

AUTH_USER_MODEL = "staff.Staff"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "portal:today"

SESSION_ENGINE = "protection.staff.sessions"
IDLE_MINUTES = env.integer("PROTECTION_IDLE_MINUTES", 30, least=1)

REST_FRAMEWORK.update(
    DEFAULT_AUTHENTICATION_CLASSES=["protection.staff.bearer.BearerToken"],
    DEFAULT_PERMISSION_CLASSES=["protection.staff.bearer.StatedRoles"],
)

# Used until an admin saves the organisation's details.
ORGANISATION_NAME = env.text("PROTECTION_ORGANISATION_NAME")
ORGANISATION_EMAIL = env.text("PROTECTION_ORGANISATION_EMAIL")
