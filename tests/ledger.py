"""Runs the ledger's work in the test's own thread, and races threads against each other."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from protection.jobs import dispatch, runner, streams


def drain(*names, strict=True, seconds=60):
    """Works until nothing is pending in the named streams, or in any. `strict` raises a handler's error."""
    chosen = [streams.registry[name] for name in names or streams.registry]
    deadline = time.monotonic() + seconds
    while waiting := [stream for stream in chosen if stream.ready() and stream.pending().exists()]:
        assert time.monotonic() < deadline, f"still pending: {[stream.name for stream in waiting]}"
        leases = [(stream, lease) for stream in waiting if (lease := dispatch.take(stream))]
        for stream, lease in leases:
            if (error := runner.run(stream.name, lease.pk)) and strict:
                raise error
        if not leases:
            time.sleep(0.01)  # a row may be waiting for its host's turn


def race(*calls):
    """Starts the calls at one moment, each on its own connection. Returns each result or exception."""
    start = threading.Barrier(len(calls))

    def run(call):
        try:
            connection.ensure_connection()
            start.wait(30)
            return call()
        except Exception as error:  # noqa: BLE001 - the test inspects it
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
