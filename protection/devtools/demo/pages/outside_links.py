"""Keeps staff in the demo away from real sites, such as a search engine's form or a hotline's."""

import re
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from protection.devtools.demo.practice_site import OUTSIDE

_LINK = re.compile(rb'(<a\s[^>]*?\bhref=")https?://(?!(?:127\.0\.0\.1|(?:[\w-]+\.)?localhost)[:/"])[^"]*')


def middleware(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    stand_in = f"{settings.ONLY_ORIGINS[0]}{OUTSIDE}".encode()

    def with_links_replaced(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        is_page = not response.streaming and response.get("Content-Type", "").startswith("text/html")
        # A client's pages keep their helplines and their quick exit.
        is_clients = request.resolver_match is None or "client" in request.resolver_match.namespaces
        if is_page and not is_clients:
            response.content = _LINK.sub(lambda found: found[1] + stand_in, response.content)
        return response

    return with_links_replaced
