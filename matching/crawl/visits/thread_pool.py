"""Threads that run calls in order, as many at once as the present gear allows."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from protection.jobs.flow_control.controller import Gear


class ThreadPool:
    def __init__(self, width: int) -> None:
        self.width = width
        self._threads = ThreadPoolExecutor(max(gear.fetches for gear in Gear), "crawl")
        self._lock = threading.Lock()
        self._waiting: deque[Callable[[], None]] = deque()
        self._running = 0

    def add(self, calls: Iterable[Callable[[], None]]) -> None:
        self._waiting.extend(calls)
        self.resize(self.width)

    def resize(self, width: int) -> None:
        """At a width of 0, one thread still finishes what was added."""
        with self._lock:
            self.width = width
            for _ in range(min(max(1, width) - self._running, len(self._waiting))):
                self._running += 1
                self._threads.submit(self._run)

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
        self._threads.shutdown(wait=False)

    def _run(self) -> None:
        while call := self._next():
            call()

    def _next(self) -> Callable[[], None] | None:
        with self._lock:
            if self._waiting and self._running <= max(1, self.width):
                return self._waiting.popleft()
            self._running -= 1
            return None
