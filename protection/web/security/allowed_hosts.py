"""The names under which the portal answers. Any other is refused, which defeats DNS rebinding."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from protection.web import errors
from protection.web.security import client_ip

Application = Callable[[dict[str, Any], Any, Any], Awaitable[None]]


def admit(host: str) -> None:
    name = f"[{host}]" if ":" in host else host.lower()
    if name not in settings.ALLOWED_HOSTS:
        settings.ALLOWED_HOSTS.append(name)


def as_reached(application: Application) -> Application:
    """Admits the address on which a connection arrived, and takes the scheme from our own proxies."""

    async def reached(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope.get("server"):
            admit(scope["server"][0])
        forwarded = dict(scope.get("headers", ())).get(b"x-forwarded-proto", b"")
        if forwarded == b"https" and scope.get("client") and client_ip.is_proxy(scope["client"][0]):
            scope = scope | {"scheme": "https" if scope["type"] == "http" else "wss"}
        await application(scope, receive, send)

    return reached


class KnownHost(MiddlewareMixin):
    """Says what to do, where Django would only say "bad request"."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            request.get_host()
        except DisallowedHost:
            detail = _("This server does not answer under this name. Add the name to PROTECTION_HOSTS.")
            return errors.respond(request, 400, "unknown_host", detail)
        return None
