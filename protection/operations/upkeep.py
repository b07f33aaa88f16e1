"""Frequent repeating jobs run only when they have something to do, since each run writes to the disk."""

import logging
import threading
import time
from collections.abc import Iterable

from django.db import connection

from protection.jobs import ledger
from protection.jobs.models import Queue

logger = logging.getLogger(__name__)

LOOK_SECONDS = 30


def _keep_looking(queues: list[Queue]) -> None:
    while True:
        time.sleep(LOOK_SECONDS)
        try:
            ledger.call_needed(queues)
        except Exception as error:  # noqa: BLE001 - it must go on when the database or the store is back
            logger.warning("This worker could not look for upkeep: %s", type(error).__name__)
            connection.close()


def start(queues: Iterable[Queue]) -> None:
    """In the workers, because a condition may need what only they can reach, and may be slow."""
    threading.Thread(target=_keep_looking, args=[list(queues)], name="upkeep", daemon=True).start()
