"""Tells open pages that something changed. An event holds a topic and at most a case id.

An element reloads itself with `hx-trigger="live:TOPIC from:body"`. If it listens only while some work is
pending, its view must read whether it is before anything that the work changes. Otherwise work that ends
between the two reads leaves the old content on a page that no longer listens.
"""

import asyncio
import logging
from concurrent.futures import Future
from functools import partial
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

GROUP = "staff"
# The topic on which a page asks whether it may still be shown.
ACCESS = "access"
_server_loop: asyncio.AbstractEventLoop | None = None
_turn = asyncio.Lock()


def remember_server_loop() -> None:
    global _server_loop, _turn
    if _server_loop is not asyncio.get_running_loop():
        _server_loop, _turn = asyncio.get_running_loop(), asyncio.Lock()


def publish(topic: str, case_id: UUID | None = None) -> None:
    """Sent when the transaction commits, to the staff who may see the case."""
    event = {"type": "changed", "topic": topic, "case_id": str(case_id) if case_id else None}
    transaction.on_commit(partial(_send, event))


def publish_to(staff_id: UUID, topic: str) -> None:
    event = {"type": "changed", "topic": topic, "case_id": None, "staff_id": str(staff_id)}
    transaction.on_commit(partial(_send, event))


async def _to_group(event: dict[str, str | None]) -> None:
    await get_channel_layer().group_send(GROUP, event)


async def _in_order(event: dict[str, str | None]) -> None:
    async with _turn:
        await _to_group(event)


def _note_failure(sending: Future[None]) -> None:
    if not sending.cancelled() and (error := sending.exception()):
        logger.error("Could not send a live update", exc_info=error)


def _send(event: dict[str, str | None]) -> None:
    if _server_loop and _server_loop.is_running():
        # The in-memory layer is not thread-safe, and a slow Redis must not hold up a request.
        asyncio.run_coroutine_threadsafe(_in_order(event), _server_loop).add_done_callback(_note_failure)
    elif not settings.EMBEDDED:
        try:
            async_to_sync(_to_group)(event)
        except Exception:
            logger.exception("Could not send a live update")
