"""Limits on request bodies, applied before Django reads one.

Django takes in a whole body before it asks who sent it, and bodies stay in memory because they must not
touch the disk in clear. So the size of each is limited, and so is the sum of all that are being held.
"""

import asyncio
import io
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.utils import translation
from django.utils.translation import gettext as _

from protection.web import errors
from protection.web.security import client_ip, headers
from protection.web.security.allowed_hosts import Application

MEGABYTE = 1024 * 1024
# For a body with no file in it. Forms and JSON have lower limits of their own, with their own messages.
MAX_PLAIN_BYTES = 4 * MEGABYTE
# Ordinary forms are not counted, so that they still work while uploads fill the room.
UNCOUNTED_BYTES = 64 * 1024
# In bodies of the largest size. One address cannot take all the room.
ROOM_FOR_ALL, ROOM_FOR_ONE = 3, 1.5
# A sender that goes quiet, or only trickles, gives its room back.
QUIET_SECONDS, WHOLE_SECONDS = 60, 30 * 60


@dataclass
class _TurnedAway(Exception):
    status: int
    limit: int = 0


def _bare_request(scope: dict[str, Any]) -> ASGIRequest:
    return ASGIRequest(scope | {"query_string": b""}, io.BytesIO())


async def _answer(scope: dict[str, Any], send: Any, refusal: _TurnedAway) -> None:
    request = _bare_request(scope)
    with translation.override(translation.get_language_from_request(request)):
        too_large = _("That is over %(limit)d MB, which is the most that can be sent at once. Send less.")
        code, detail = {
            408: ("too_slow", _("Sending took too long. Check the connection and try again.")),
            413: ("too_large", too_large % {"limit": refusal.limit // MEGABYTE}),
            429: ("busy", _("The server is busy with other uploads. Try again in a minute.")),
        }[refusal.status]
        response = errors.respond(request, refusal.status, code, detail)
    fields = {**response.headers, **headers.HEADERS, "Content-Length": str(len(response.content))}
    encoded = [(name.lower().encode(), value.encode()) for name, value in fields.items()]
    await send({"type": "http.response.start", "status": refusal.status, "headers": encoded})
    await send({"type": "http.response.body", "body": response.content})


class _Body:
    """One request's body, counted as it arrives."""

    def __init__(self, scope: dict[str, Any], receive: Any, held: Counter[str]) -> None:
        self.scope, self._receive, self.held = scope, receive, held
        fields = dict(scope["headers"])
        has_files = fields.get(b"content-type", b"").lower().startswith(b"multipart/")
        self.limit = settings.MAX_BODY_BYTES if has_files else MAX_PLAIN_BYTES
        length = fields.get(b"content-length", b"")
        self.announced = int(length[:20]) if length.isdigit() else 0
        self.deadline = asyncio.get_running_loop().time() + WHOLE_SECONDS
        self.size = self.counted = 0
        self.visitor = ""
        self.complete = False

    async def receive(self) -> dict[str, Any]:
        if self.complete:  # Django is only listening for a disconnection
            if self.scope["method"] not in ("GET", "HEAD"):
                # It would cancel the request between the action and the saving of its session. A browser
                # hangs up whenever a button is tapped twice.
                await asyncio.Future()
            return await self._receive()
        if self.announced > self.limit:
            raise _TurnedAway(413, self.limit)
        try:
            async with asyncio.timeout_at(
                min(self.deadline, asyncio.get_running_loop().time() + QUIET_SECONDS)
            ):
                message = await self._receive()
        except TimeoutError:
            raise _TurnedAway(408) from None
        self.complete = not message.get("more_body")
        self.size += len(message.get("body", b""))
        if self.size > self.limit:
            raise _TurnedAway(413, self.limit)
        if self.size > UNCOUNTED_BYTES:
            self._take_room()
        return message

    def _take_room(self) -> None:
        self.visitor = self.visitor or client_ip.visitor(_bare_request(self.scope))
        self.held[self.visitor] += self.size - self.counted
        self.counted = self.size
        largest = settings.MAX_BODY_BYTES
        if self.held[self.visitor] > ROOM_FOR_ONE * largest or self.held.total() > ROOM_FOR_ALL * largest:
            raise _TurnedAway(429)

    def close(self) -> None:
        if self.counted:
            self.held -= Counter({self.visitor: self.counted})


def limited(application: Application) -> Application:
    held: Counter[str] = Counter()

    async def limit(scope: dict[str, Any], receive: Any, send: Any) -> None:
        body = _Body(scope, receive, held)
        try:
            with closing(body):
                await application(scope, body.receive, send)
        except _TurnedAway as refusal:
            await _answer(scope, send, refusal)

    return limit
