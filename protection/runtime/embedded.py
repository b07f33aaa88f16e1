"""The embedded mode: web server, workers and scheduler in one process."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

import uvicorn
from celery.beat import EmbeddedService
from django.conf import settings
from filelock import FileLock, Timeout
from rich.console import Console

from matching import engine
from protection import celery
from protection.core.refusals import Refused
from protection.jobs import dispatch
from protection.jobs.models import Lease, Queue
from protection.operations import upkeep, worker_reports
from protection.runtime import loading


def threads_for(queue: Queue) -> int:
    """Crawl threads mostly wait for the network; one image thread writes while the other analyses."""
    return {
        Queue.INTERACTIVE: 2,
        Queue.CASEWORK: 4,
        Queue.CRAWL: 8,
        Queue.BROWSER: 1,
        Queue.IMAGE: 2,
        Queue.VIDEO: 1,
    }[queue]


@contextmanager
def sole_server() -> Iterator[None]:
    lock = FileLock(settings.DATA_DIR / "serve.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise Refused("in_use", f"Another server is using {settings.DATA_DIR}. Stop it first.") from None
    try:
        yield
    finally:
        lock.release()


def terminal() -> Console:
    """Prints addresses and paths whole, so that they can be copied."""
    return Console(markup=False, highlight=False, soft_wrap=True)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if type(error) is OSError and error.errno else str(error)
        raise Refused("cannot_listen", f"Cannot listen on {host}:{port}: {cause}. Try --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def load_portal() -> None:
    """Before the workers start, whose first jobs would slow it, and not in the first visitor's request."""
    with loading.for_good():
        for module in ("protection.asgi", settings.ROOT_URLCONF):
            import_module(module)


def start_workers() -> None:
    """The caller holds `sole_server`, so every lease in the database belongs to a server that has gone."""
    dispatch.release(Lease.objects.all())
    for queue in Queue:
        worker = celery.make_worker(queue, threads_for(queue), "embedded")
        threading.Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()
    EmbeddedService(celery.start_sending(), thread=True, scheduler_cls=celery.Scheduler).start()
    worker_reports.start(Queue)
    upkeep.start(Queue)


def serve_http(listener: socket.socket, on_stop: Callable[[], None] = lambda: None) -> None:
    """Serves until interrupted, then ends the process."""
    from protection.asgi import application

    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        # An access log would tie a client's address to their visits.
        access_log=False,
        server_header=False,
        # The application decides which proxies to believe.
        proxy_headers=False,
        ws_max_size=1024,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it has stopped; handling it here lets the clean-up run.
    for number in uvicorn.server.HANDLED_SIGNALS:
        signal.signal(number, server.handle_exit)
    server.run(sockets=[listener])
    dispatch.connect(None)
    engine.close()
    on_stop()
    # Worker threads cannot be interrupted. Their batches are still in the ledger for the next start.
    os._exit(0)
