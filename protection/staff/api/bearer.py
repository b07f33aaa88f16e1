"""Who is calling the API, and whether the view states a role of theirs.

The REST framework imports this while it loads its own views, so it must import none of them.
"""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from protection.staff import tokens
from protection.staff.models import Staff
from protection.staff.roles import require_role
from protection.web.security import ratelimit

# Requests and seconds. A script may keep up 50 a second, with room to send them in bursts.
ACCOUNT_LIMIT = (750, 10)
WRONG_TOKEN_LIMIT = (120, 60)


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Staff, None] | None:
        scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        staff = tokens.owner(secret.strip())
        try:
            if staff:
                ratelimit.check_key(str(staff.pk), "api", *ACCOUNT_LIMIT)
                return staff, None
            ratelimit.check(request._request, "wrong_token", *WRONG_TOKEN_LIMIT)
        except ratelimit.TooMany as refusal:
            raise Throttled(refusal.seconds) from None
        raise AuthenticationFailed(_("The token is wrong, has expired, or its account is disabled."))

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerTokenSchema(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class StatedRoles(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not isinstance(request.user, Staff):
            return False
        if request.method and hasattr(view, request.method.lower()):  # any other method ends as a 405
            require_role(request.user, *view.roles.get(request.method, ()))
        return True
