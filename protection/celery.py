"""Celery: carries leased batches from the ledger to the workers."""

import logging
from typing import Any
from uuid import UUID

from celery import Celery, beat, signals
from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from protection.jobs import dispatch, heartbeat, ledger, runner
from protection.jobs.models import Queue
from protection.jobs.streams import Stream
from protection.jobs.waiting.memory_broker import BlockingTransport
from protection.jobs.waiting.sweeper import Sweeper
from protection.operations.backpressure import Backpressure
from protection.operations.readings import workers

logger = logging.getLogger(__name__)

TASK = "protection.run_batch"
SWEEP_SECONDS = 0.5
# Sending happens inside requests, so it gives up at once. Workers reconnect for as long as it takes.
_REDIS = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5, "socket_keepalive": True}


def _run_batch(stream: str, lease: str) -> None:
    heartbeat.start()
    # After a restart of the database each idle thread would otherwise lose one message.
    if connection.connection is not None and not connection.is_usable():
        connection.close()
    try:
        runner.run(stream, UUID(lease))
    finally:
        _drop_broken_connection()


def _drop_broken_connection() -> None:
    if connection.connection is not None and connection.errors_occurred:
        connection.close()


def make_app() -> Celery:
    """Celery keeps one selection of queues for an app, so each embedded worker needs an app of its own."""
    app = Celery("protection", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=settings.REDIS_URL or "memory://localhost/",
        broker_transport=BlockingTransport if settings.EMBEDDED else None,
        broker_transport_options={} if settings.EMBEDDED else _REDIS,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # The ledger sends a lost message again, so Celery need not retry or keep results.
        task_publish_retry=False,
        task_ignore_result=True,
        # On the memory broker a prefetch limit stalls the worker for two seconds after each task.
        worker_prefetch_multiplier=0 if settings.EMBEDDED else 1,
        # A running task then counts as the one prefetched, so a busy worker takes nothing from an idle one.
        task_acks_late=not settings.EMBEDDED,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )
    app.task(name=TASK, shared=False, lazy=False)(_run_batch)
    # A pool thread looks its task up in the default app, and drops it without a word if it is not there.
    app.set_default()
    return app


def make_worker(queue: Queue, threads: int, place: str) -> Any:
    return make_app().WorkController(
        pool_cls="threads",
        concurrency=threads,
        queues=[str(queue)],
        hostname=f"{queue}@{place}",
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )


def start_sending() -> Celery:
    """Lets this process hand due work to the broker."""
    app = make_app()

    def send(stream: Stream[Any], lease: UUID) -> None:
        app.send_task(TASK, args=[stream.name, str(lease)], queue=str(stream.queue), ignore_result=True)

    dispatch.connect(send)
    return app


class Scheduler(beat.Scheduler):
    """Beat with the ledger as its schedule, which therefore survives restarts and any number of beats."""

    def setup_schedule(self) -> None:
        self._sweeper, self._steering = Sweeper(), Backpressure()
        ledger.schedule_repeating()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        try:
            changed = self._sweeper.sweep()
            self._steering.tick(quiet=not changed)
            workers.note_own_scheduler()
        except (DatabaseError, InterfaceError):
            logger.warning("The sweep could not reach the database")
        _drop_broken_connection()
        return SWEEP_SECONDS


@signals.setup_logging.connect
def _keep_django_logging(**_kwargs: Any) -> None:
    """Having a receiver stops Celery from replacing the log handlers."""
