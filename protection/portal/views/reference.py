"""The OpenAPI schema, and a page that is drawn from it with no script."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from protection.staff.roles import ANY_ROLE, Role
from protection.staff.signin.access_control import StaffRequest, allow

# Deep enough for a list of candidates with their locations; a schema that refers to itself ends here.
DEEPEST = 4


@dataclass(frozen=True)
class Member:
    name: str
    kind: str
    required: bool
    description: str


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    description: str
    roles: list[Role]
    query: list[Member]
    body: list[Member]
    answer: list[Member]


@cache
def _document() -> bytes:
    with translation.override("en"), GENERATOR_STATS.silence():
        return OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={})


@csrf_exempt
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    """Public: it describes the software, and nothing of this installation."""
    return HttpResponse(_document(), content_type="application/json")


def _resolved(node: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    node = node | (node.get("allOf") or [{}])[0]
    return named[node["$ref"].rpartition("/")[2]] | node if "$ref" in node else node


def _kind(node: dict[str, Any]) -> str:
    return " | ".join(map(str, node.get("enum", []))) or node.get("format") or node.get("type", "")


def _members(node: dict[str, Any], named: dict[str, Any], prefix: str = "") -> list[Member]:
    node = _resolved(node, named)
    if "items" in node:
        return _members(node["items"], named, prefix.removesuffix(".") + "[].")
    members = []
    for name, inner in node.get("properties", {}).items():
        inner = _resolved(inner, named)
        kind = f"[{_kind(_resolved(inner['items'], named))}]" if "items" in inner else _kind(inner)
        # The generator repeats an enumeration's values in its description, after a star.
        description = inner.get("description", "").partition("* `")[0]
        members.append(Member(prefix + name, kind, name in node.get("required", []), description))
        if prefix.count(".") < DEEPEST:
            members += _members(inner, named, f"{prefix}{name}.")
    return members


def _content(holder: dict[str, Any], named: dict[str, Any]) -> list[Member]:
    media: dict[str, Any] = next(iter(holder.get("content", {}).values()), {})
    return _members(media.get("schema", {}), named)


def _route(path: str, method: str, operation: dict[str, Any], named: dict[str, Any]) -> Route:
    query = [
        Member(one["name"], _kind(one["schema"]), one.get("required", False), one.get("description", ""))
        for one in operation.get("parameters", [])
        if one["in"] == "query"
    ]
    return Route(
        method.upper(),
        path.removeprefix("/api/v1/"),
        operation.get("description") or operation.get("summary", ""),
        [Role(role) for role in operation.get("x-roles", [])],
        query,
        _content(operation.get("requestBody", {}), named),
        _content(next(iter(operation["responses"].values())), named),
    )


@allow(*ANY_ROLE)
def page(request: StaffRequest) -> HttpResponse:
    document = json.loads(_document())
    named = document["components"].get("schemas", {})
    routes = [
        _route(path, method, operation, named)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    ]
    return render(request, "portal/api_reference.html", {"routes": routes})
