"""Whether the services that a request needs are answering, and can still be written to."""

import errno
import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection

from protection.jobs import disk_space
from protection.vault.models import WrappedKey

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 2
# Anybody may ask, so the services are tried at most this often.
FRESH_SECONDS = 2


def _database() -> None:
    # A table, because an empty database answers too.
    WrappedKey.objects.exists()
    if connection.vendor == "sqlite":
        disk_space.try_writing(Path(connection.settings_dict["NAME"]).parent)
    elif disk_space.database_was_just_full():
        raise OSError(errno.ENOSPC, "The database has no room.")


def _broker() -> None:
    if not settings.EMBEDDED:
        import redis  # slow to load, and the embedded mode never needs it

        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        with redis.Redis.from_url(settings.REDIS_URL, **timeouts) as client:
            client.ping()


def _files() -> None:
    default_storage.exists("ready")
    if isinstance(default_storage, FileSystemStorage):
        disk_space.try_writing(Path(default_storage.location))


CHECKS: dict[str, Callable[[], None]] = {"database": _database, "broker": _broker, "files": _files}

_trying = threading.Lock()
_answers = dict.fromkeys(CHECKS, False)
_fresh_until = 0.0


def _answers_now(name: str) -> bool:
    try:
        CHECKS[name]()
    except Exception as error:  # noqa: BLE001 - each service's client has errors of its own
        logger.warning("Not ready: %s (%s)", name, type(error).__name__)
        return False
    return True


def answering() -> dict[str, bool]:
    """While one caller waits for a service that hangs, the others are told that nothing is known to work."""
    global _answers, _fresh_until
    if not _trying.acquire(timeout=TIMEOUT_SECONDS):
        return dict.fromkeys(CHECKS, False)
    try:
        if time.monotonic() >= _fresh_until:
            _answers = {name: _answers_now(name) for name in CHECKS}
            _fresh_until = time.monotonic() + FRESH_SECONDS
        return _answers
    finally:
        _trying.release()
