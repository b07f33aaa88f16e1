"""Tells open pages that something changed. An event holds a topic and at most a case id.

An element reloads itself with `hx-trigger="live:TOPIC from:body"`.
"""

import asyncio
import logging
from functools import partial
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

GROUP = "staff"
_server_loop: asyncio.AbstractEventLoop | None = None


def remember_server_loop() -> None:
    global _server_loop
    _server_loop = asyncio.get_running_loop()


def publish(topic: str, case_id: UUID | None = None) -> None:
    """Sent when the transaction commits, to the staff who may see the case."""
    event = {"type": "changed", "topic": topic, "case_id": str(case_id) if case_id else None}
    transaction.on_commit(partial(_send, event))


def _send(event: dict[str, str | None]) -> None:
    group_send = get_channel_layer().group_send
    try:
        if not settings.EMBEDDED:
            async_to_sync(group_send)(GROUP, event)
        elif _server_loop and _server_loop.is_running():
            # The in-memory layer is not thread-safe.
            asyncio.run_coroutine_threadsafe(group_send(GROUP, event), _server_loop)
    except Exception:
        logger.exception("Could not send a live update")
