"""What these API views share."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse

from protection.staff.api import ApiView
from protection.staff.roles import Role

MAX_NOTE_CHARACTERS = 10_000


class CaseworkView(ApiView):
    roles = {method: [Role.CASEWORKER] for method in ("GET", "POST", "PUT", "PATCH", "DELETE")}


def binary(*content_types: str) -> dict[Any, OpenApiResponse]:
    return {(200, kind.partition(";")[0]): OpenApiResponse(OpenApiTypes.BINARY) for kind in content_types}
