"""Sockets to checked addresses, kept alive between requests, with a clock on every read."""

import functools
import ssl
import threading
import time
from collections.abc import Callable
from typing import Any

import certifi
import httpcore

from protection.net.errors import FetchError, FetchReason
from protection.net.guard import Guard
from protection.net.responses import Limits
from protection.net.targets import Target

Connector = Callable[[str, int, float], httpcore.NetworkStream]

CONNECT_SECONDS = 10
# Under the five seconds after which Apache and Node close an idle connection.
KEEP_ALIVE_SECONDS = 4
# A crawl meets thousands of hosts; this keeps their sockets well inside a process's file limit.
MAX_IDLE = 64
# Bytes a second. A body that stays slower than this is a drip, not a bad line.
MIN_RATE = 2048


def socket_connector(address: str, port: int, timeout: float) -> httpcore.NetworkStream:
    return httpcore.SyncBackend().connect_tcp(address, port, timeout)


@functools.cache
def default_tls() -> ssl.SSLContext:
    """Trusts the system's authorities, and certifi's for systems where Python finds none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class FetchTimer:
    """One fetch's time. Waiting spends patience and bytes earn it back, so a drip runs out."""

    def __init__(self, limits: Limits) -> None:
        self._deadline = time.monotonic() + limits.seconds
        self._full = self._patience = limits.patience
        self.received = 0
        self._dripped = False

    def allowance(self) -> float:
        left = min(self._patience, self._deadline - time.monotonic())
        if left <= 0:
            raise self.expired()
        return left

    def spend(self, seconds: float, received: int) -> None:
        self.received += received
        self._patience = min(self._full, self._patience - seconds + received / MIN_RATE)
        self._dripped = self._patience < self._full / 2

    def expired(self) -> FetchError:
        return FetchError(FetchReason.TOO_SLOW if self._dripped else FetchReason.TIMEOUT)


class _TimedStream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, clock: FetchTimer) -> None:
        self._stream = stream
        self.clock = clock

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        started = time.monotonic()
        data = self._stream.read(max_bytes, self.clock.allowance())
        self.clock.spend(time.monotonic() - started, len(data))
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self.clock.allowance())

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class Connection:
    def __init__(
        self, target: Target, address: str, stream: httpcore.NetworkStream, clock: FetchTimer
    ) -> None:
        self.origin = target.origin
        self.address = address
        self.reused = False
        self.stream = _TimedStream(stream, clock)
        origin = httpcore.Origin(target.scheme.encode(), target.host.encode(), target.port)
        self.http = httpcore.HTTP11Connection(origin, self.stream, KEEP_ALIVE_SECONDS)


class ConnectionPool:
    """httpcore's own pool polls every idle socket on every request, which a wide crawl cannot afford."""

    def __init__(self, guard: Guard, connector: Connector, tls: ssl.SSLContext | None) -> None:
        self._guard = guard
        self._connector = connector
        self._tls = tls
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def take(self, target: Target, clock: FetchTimer) -> Connection:
        while connection := self._pop(target.origin):
            if not connection.http.has_expired():
                connection.stream.clock, connection.reused = clock, True
                return connection
            connection.http.close()
        return self.open(target, clock)

    def open(self, target: Target, clock: FetchTimer) -> Connection:
        reason = FetchReason.CONNECTION_FAILED
        for address in self._guard.addresses(target):
            try:
                stream = self._connector(address, target.port, min(CONNECT_SECONDS, clock.allowance()))
            except httpcore.ConnectTimeout:
                reason = FetchReason.TIMEOUT
            except (httpcore.ConnectError, OSError):
                continue
            else:
                return Connection(target, address, self._secured(stream, target, clock), clock)
        raise FetchError(reason)

    def give_back(self, connection: Connection) -> None:
        if not connection.http.is_available():
            connection.http.close()
            return
        with self._lock:
            self._idle.append(connection)
            oldest = self._idle.pop(0) if len(self._idle) > MAX_IDLE else None
        if oldest:
            oldest.http.close()

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.http.close()

    def _pop(self, origin: str) -> Connection | None:
        with self._lock:
            for index in reversed(range(len(self._idle))):
                if self._idle[index].origin == origin:
                    return self._idle.pop(index)
        return None

    def _secured(
        self, stream: httpcore.NetworkStream, target: Target, clock: FetchTimer
    ) -> httpcore.NetworkStream:
        if target.scheme != "https":
            return stream
        try:
            return stream.start_tls(self._tls or default_tls(), target.host, clock.allowance())
        except httpcore.ConnectTimeout:
            raise FetchError(FetchReason.TIMEOUT) from None
        except httpcore.ConnectError as error:
            cause = error.args[0] if error.args else None
            cut = isinstance(cause, ssl.SSLEOFError | ConnectionError)
            raise FetchError(FetchReason.CONNECTION_LOST if cut else FetchReason.TLS_FAILED) from None
