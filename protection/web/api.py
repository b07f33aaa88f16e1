"""The API's conventions: lists, errors and parsing."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import exceptions, negotiation, pagination, parsers
from rest_framework.response import Response

from protection.web.errors import as_refusal

# Far above the largest real body, a notice for 5,000 findings.
MAX_JSON_BYTES = 2 * 1024 * 1024


class Pages(pagination.PageNumberPagination):
    page_size = 200
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": link},
        }


class JSONParser(parsers.JSONParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META.get("CONTENT_LENGTH") or 0) > MAX_JSON_BYTES:
            raise exceptions.ParseError(_("The JSON body is over 2 MB."))
        try:
            # JSON is UTF-8 whatever the header says; the "-sig" accepts what Windows tools save.
            return super().parse(stream, media_type, {"encoding": "utf-8-sig"})
        except RecursionError:
            raise exceptions.ParseError(_("The JSON body is nested too deeply.")) from None


class AnyAccept(negotiation.DefaultContentNegotiation):
    """The URL decides the format, so a script that asks for a PDF with `Accept` gets it."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def _sentences(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _sentences(
                inner, field if name == "non_field_errors" else f"{field}.{name}".lstrip(".")
            )
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)


def error_response(error: Exception, _context: Any) -> Response | None:
    """Every error is `{"code", "detail"}`."""
    if refusal := as_refusal(error):
        missing = {"missing": refusal.missing} if refusal.missing else {}
        return Response({"code": refusal.code, "detail": refusal.detail, **missing}, refusal.status)
    if isinstance(error, Http404):
        error = exceptions.NotFound()
    elif isinstance(error, PermissionDenied):
        error = exceptions.PermissionDenied()
    elif isinstance(error, SuspiciousOperation):
        error = exceptions.ParseError(_("The request is too large or has too many parts."))
    if not isinstance(error, exceptions.APIException):
        return None
    headers = {}
    if challenge := getattr(error, "auth_header", None):
        headers["WWW-Authenticate"] = challenge
    if wait := getattr(error, "wait", None):
        headers["Retry-After"] = str(wait)
    body = {"code": error.default_code, "detail": " ".join(_sentences(error.detail))}
    return Response(body, error.status_code, headers=headers)
