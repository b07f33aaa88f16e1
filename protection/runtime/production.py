"""The production mode's worker and scheduler processes."""

import logging
import os
import signal
import threading
import time
from collections.abc import Sequence
from typing import NoReturn

from celery.beat import EmbeddedService
from celery.worker import state as celery_state
from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from kombu.asynchronous import set_event_loop

from matching import engine
from protection import celery
from protection.core.refusals import Refused
from protection.jobs.models import Queue
from protection.operations import upkeep, worker_reports
from protection.runtime import crawler_role, embedded, installation
from protection.vault import master

logger = logging.getLogger(__name__)

# Longer than a visit or a batch of pictures. What takes longer still is done again by another worker.
FINISH_SECONDS = 20
WATCH_SECONDS = 5
# Celery's loop notices that a thread has come free only when it wakes, by itself up to a second later.
WAKE_SECONDS = 0.05


def require_services() -> None:
    if settings.EMBEDDED:
        raise Refused(
            "embedded",
            "Set REDIS_URL and DATABASE_URL for this. Without them, `protection serve` does all the work.",
        )


def chosen_queues(names: Sequence[str]) -> list[Queue]:
    """By default, every queue that this process has the keys for."""
    if unknown := [name for name in names if name not in list(Queue)]:
        raise Refused("unknown_queue", f"There is no queue {unknown[0]}. Choose from {', '.join(Queue)}.")
    possible = list(Queue if master.is_available() else crawler_role.QUEUES)
    if beyond := [name for name in names if name not in possible]:
        raise Refused("key_needed", f"The {beyond[0]} queue needs the master key. Set PROTECTION_MASTER_KEY.")
    return [queue for queue in possible if queue in names or not names]


def join() -> None:
    """A process with the master key brings the tables up to date. One without it waits for that."""
    if master.is_available():
        installation.prepare()
        return
    os.umask(0o077)
    while obstacle := _obstacle():
        logger.warning("Waiting for `protection upgrade` to make the tables and this role: %s", obstacle)
        connection.close()
        time.sleep(WATCH_SECONDS)


def _obstacle() -> str | None:
    try:
        return None if installation.is_migrated() else "the tables are not those of this release"
    except DatabaseError as error:
        return " ".join(str(error).split())


def start_workers(queues: Sequence[Queue]) -> list[threading.Thread]:
    """Each queue has its own Celery worker and threads, so that no backlog holds up another queue."""
    celery.start_sending()
    threads = []
    for queue in queues:
        set_event_loop(None)  # or they would all share the first one's loop
        worker = celery.make_worker(queue, embedded.threads_for(queue), f"%h.{os.getpid()}")
        worker.timer.call_repeatedly(WAKE_SECONDS, lambda: None)
        threads.append(threading.Thread(target=worker.start, name=f"worker-{queue}", daemon=True))
    for thread in threads:
        thread.start()
    worker_reports.start(queues)
    upkeep.start(queues)
    return threads


def start_scheduler() -> threading.Thread:
    beat = EmbeddedService(celery.start_sending(), thread=True, scheduler_cls=celery.Scheduler)
    beat.start()
    return beat


def _show_health() -> None:
    if settings.HEALTH_FILE:
        try:
            connection.ensure_connection()
            settings.HEALTH_FILE.touch()
        except (DatabaseError, InterfaceError):
            logger.warning("The database cannot be reached")
        finally:
            connection.close()


def watch(threads: Sequence[threading.Thread], *, finish_seconds: float = 0) -> NoReturn:
    """Runs until told to stop. If a thread dies the process fails, so that it is started afresh."""
    told = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: told.set())
    connection.close()
    while not told.is_set() and all(thread.is_alive() for thread in threads):
        _show_health()
        told.wait(WATCH_SECONDS)
    if not told.is_set():
        logger.error("A thread has died, so this process stops")
    celery_state.should_stop = 0
    deadline = time.monotonic() + finish_seconds
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    engine.close()
    # Threads cannot be interrupted. Their batches are still in the ledger.
    os._exit(0 if told.is_set() else 1)
