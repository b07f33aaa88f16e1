"""`protection serve` as a process of its own, and what it uses."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil

# By then the analysers have loaded and the jobs that run at every start are done.
SETTLE_SECONDS = 20


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    written: int

    def since(self, before: "Usage") -> "Usage":
        return Usage(
            self.seconds - before.seconds,
            self.cpu_seconds - before.cpu_seconds,
            self.written - before.written,
        )


@dataclass(frozen=True)
class RunningServer:
    process: psutil.Process
    # From its launch until it has served the intake form.
    start: Usage

    def usage(self) -> Usage:
        return _usage(self.process)


def _usage(server: psutil.Process) -> Usage:
    """With its children. The bytes are those that the kernel sends to the disk, in whole pages."""
    processes = [server, *server.children(recursive=True)]
    return Usage(
        time.perf_counter(),
        sum(sum(process.cpu_times()[:4]) for process in processes),
        sum(process.io_counters().write_bytes for process in processes),
    )


def _open_first_page(output: Iterator[str]) -> None:
    ports = (int(found[1]) for line in output if (found := re.match(r"Portal: http://.*:(\d+)/", line)))
    if (port := next(ports, None)) is None:
        raise RuntimeError("The server did not start.")
    portal = HTTPConnection("127.0.0.1", port)
    portal.request("GET", "/intake/")
    if (status := portal.getresponse().status) != 200:
        raise RuntimeError(f"The intake form answered {status}.")
    portal.close()


@contextmanager
def running(checkout: Path, settings: Mapping[str, str]) -> Iterator[RunningServer]:
    """`settings` replace those of this process."""
    command = [sys.executable, "-P", "-m", "protection", "serve", "--port", "0"]
    environment = {**os.environ, **settings, "PYTHONPATH": str(checkout.resolve())}
    launch = Usage(time.perf_counter(), 0, 0)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout
            _open_first_page(child.stdout)
            process = psutil.Process(child.pid)
            yield RunningServer(process, _usage(process).since(launch))
        finally:
            child.terminate()
