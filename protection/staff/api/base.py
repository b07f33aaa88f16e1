"""The base of every API view: a token, and the roles that the view states for each method."""

from collections.abc import Sequence
from typing import Any, ClassVar

from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from protection.staff.models import Staff
from protection.staff.roles import Role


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
