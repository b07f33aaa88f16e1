"""The live socket. It tells a page only that a topic changed; the page then reloads that part itself."""

import asyncio
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host
from django.urls import path, re_path

from cases.models import Case
from protection.staff.models import Staff
from protection.staff.roles import ANY_ROLE, Role
from protection.staff.signin import assurance
from protection.staff.signin.sessions import SessionStore
from protection.web import live

# portal.js leaves the page when the socket closes with this code.
SIGNED_OUT = 4401
# Disabling and signing out send an event. This catches a session that ends by itself.
RECHECK_SECONDS = 15


def _is_own_origin(headers: dict[bytes, bytes]) -> bool:
    """A browser sends cookies with any site's socket, so only the origin tells our pages from theirs."""
    origin, host = (headers.get(name, b"").decode("latin-1").lower() for name in (b"origin", b"host"))
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    known_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return known_host and origin in (f"http://{host}", f"https://{host}")


@database_sync_to_async
def _signed_in(session_key: str | None) -> Staff | None:
    """Reads the session afresh and never saves it, so an open socket keeps nobody signed in."""
    request = HttpRequest()
    request.session = SessionStore(session_key)
    staff = auth.get_user(request)
    if not isinstance(staff, Staff) or not staff.has_role(*ANY_ROLE) or assurance.is_idle(request.session):
        return None
    return staff if assurance.passed_second_factor(request.session, staff) else None


@database_sync_to_async
def _may_hear(staff: Staff, topic: str, case_id: str | None) -> bool:
    if case_id is None or (topic == "candidates" and staff.has_role(Role.REVIEWER)):
        return True
    # A supervisor also hears of a case that has just been erased.
    return staff.has_role(Role.SUPERVISOR) or Case.objects.visible_to(staff).filter(pk=case_id).exists()


class Live(AsyncJsonWebsocketConsumer):
    watcher: asyncio.Task[None] | None = None
    closed = False
    roles: frozenset[Role] = frozenset()

    async def connect(self) -> None:
        if not _is_own_origin(dict(self.scope["headers"])):
            await self.close()
            return
        live.remember_server_loop()
        await self.channel_layer.group_add(live.GROUP, self.channel_name)
        # A browser learns the closing code only of a socket that was accepted.
        await self.accept()
        if await self.staff():
            self.watcher = asyncio.create_task(self.watch())

    async def staff(self) -> Staff | None:
        """Closes the socket if its session has ended, or a role that may have opened the page is gone."""
        staff = await _signed_in(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        held, self.roles = self.roles, frozenset(role for role in Role if staff and staff.has_role(role))
        if (staff is None or held - self.roles) and not self.closed:
            self.closed = True
            await self.close(SIGNED_OUT)
        return staff

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            # Joining again outlives a flushed Redis and the group's expiry.
            await self.channel_layer.group_add(live.GROUP, self.channel_name)
            await self.channel_layer.send(self.channel_name, {"type": "recheck"})

    async def recheck(self, event: dict[str, Any]) -> None:
        await self.staff()

    async def changed(self, event: dict[str, Any]) -> None:
        staff = await self.staff()
        if staff and event.get("staff_id", str(staff.pk)) != str(staff.pk):
            return
        if staff and not self.closed and await _may_hear(staff, event["topic"], event["case_id"]):
            await self.send_json({"topic": event["topic"]})

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        """All that a page asks is whether the server is still there: a cut line closes no socket."""
        if text_data == "ping" and not self.closed:
            await self.send_json({})

    async def disconnect(self, code: int) -> None:
        if self.watcher:
            self.watcher.cancel()
        await self.channel_layer.group_discard(live.GROUP, self.channel_name)


class Nowhere(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


socket_urlpatterns = [path("live/", CookieMiddleware(Live.as_asgi())), re_path("", Nowhere.as_asgi())]
