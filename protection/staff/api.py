"""The base of every API view: a token, and the roles that the view states for each method."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from protection.staff import tokens
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Staff, None] | None:
        scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if staff := tokens.owner(secret.strip()):
            return staff, None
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


class ApiView(GenericAPIView[Any]):
    # For example {"GET": [Role.CASEWORKER]}. A method that is not named is refused.
    roles: ClassVar[dict[str, Sequence[Role]]] = {}
    http_method_names = ["get", "post", "put", "patch", "delete"]

    @property
    def actor(self) -> Staff:
        assert isinstance(self.request.user, Staff)
        return self.request.user

    def parse(self, serializer: type[BaseSerializer[Any]]) -> Any:
        parsed = serializer(data=self.request.data)
        parsed.is_valid(raise_exception=True)
        return parsed.validated_data

    def listing(self, rows: Any, serializer: type[BaseSerializer[Any]]) -> Response:
        """`rows` is an ordered queryset or a list."""
        return self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)
