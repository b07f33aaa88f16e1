"""A fixed number of analysis processes, shared between threads."""

import contextlib
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, Any

from matching.vision.errors import EngineUnavailable
from matching.vision.sandbox.messages import Start
from matching.vision.sandbox.process import Process


class Pool:
    """Processes start on first use, so none is made before a server forks. Threads are served in turn."""

    def __init__(
        self, size: int, start: Callable[[], Start], connect: Callable[[], socket.socket] | None = None
    ) -> None:
        """With `connect`, each process is given a link to the one that runs the models."""
        self._start, self._connect = start, connect
        self._changed = threading.Condition()
        self._free = size
        self._waiting: deque[object] = deque()
        self._idle: list[Process] = []
        self._busy: set[Process] = set()
        self._closed = False
        # The time for which its processes have had a request, added up.
        self.busy_seconds = 0.0

    @contextlib.contextmanager
    def process(self, *, urgent: bool = False) -> Iterator[Process]:
        """With `urgent`, the caller gets the next process that is free."""
        process, began = self._take(urgent), None
        try:
            if process is None or not process.running:
                if process:
                    process.stop()
                process = Process(self._start(), self._connect() if self._connect else None)
            with self._changed:
                self._busy.add(process)
            began = time.monotonic()
            yield process
            # A request that closing cut short says nothing about its item.
            self._check_open()
        finally:
            self._give_back(process, time.monotonic() - began if began else 0)

    def ask(self, request: Any, reply: Any, file: IO[bytes] | None = None, *, urgent: bool = False) -> Any:
        """As `Process.ask`."""
        with self.process(urgent=urgent) as process:
            return process.ask(request, reply, file)

    def pids(self) -> list[int]:
        with self._changed:
            return [process.pid for process in (*self._idle, *self._busy) if process.running]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                self._idle.pop().stop()
            self._changed.notify_all()

    def _take(self, urgent: bool) -> Process | None:
        ticket = object()
        with self._changed:
            self._waiting.insert(0 if urgent else len(self._waiting), ticket)
            try:
                self._changed.wait_for(lambda: self._closed or (self._free and self._waiting[0] is ticket))
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
            self._check_open()
            self._free -= 1
            return self._idle.pop() if self._idle else None

    def _give_back(self, process: Process | None, seconds: float) -> None:
        with self._changed:
            self.busy_seconds += seconds
            self._free += 1
            if process:
                self._busy.discard(process)
                if self._closed or not process.running:
                    process.stop()
                else:
                    self._idle.append(process)
            self._changed.notify_all()

    def _check_open(self) -> None:
        if self._closed:
            raise EngineUnavailable("The analyser has been closed.")
