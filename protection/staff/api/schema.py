"""Adds what every API route shares to its entry in the OpenAPI schema."""

from typing import Any

from drf_spectacular import openapi

ERROR = {
    "type": "object",
    "required": ["code", "detail"],
    "properties": {
        "code": {"type": "string"},
        "detail": {"type": "string"},
        "missing": {"type": "array", "items": {"type": "string"}},
    },
}


class AutoSchema(openapi.AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            roles = getattr(self.view, "roles", {})
            operation["x-roles"] = [str(role) for role in roles.get(self.method, ())]
            content = {"application/json": {"schema": ERROR}}
            operation["responses"]["4XX"] = {"description": "Refused, with the cause.", "content": content}
        return operation
