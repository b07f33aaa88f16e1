"""Framed messages over a socket pair."""

import contextlib
import json
import socket
import struct
from collections.abc import Callable
from typing import Any

from matching.vision.sandbox import codec

MAX_PARTS = 100_000
_COUNT = struct.Struct("<I")


class Channel:
    """`waiting` is called whenever the socket's timeout passes, and may raise to give up."""

    def __init__(
        self, connection: socket.socket, max_bytes: int, waiting: Callable[[], None] = lambda: None
    ) -> None:
        self._connection = connection
        self._max_bytes = max_bytes
        self._waiting = waiting

    def send(self, value: Any) -> None:
        parts: list[bytes] = []
        parts.append(json.dumps(codec.pack(value, parts)).encode())
        self._write(struct.pack(f"<{len(parts) + 1}I", len(parts), *map(len, parts)))
        for part in parts:
            self._write(part)

    def receive(self, expected: Any) -> Any:
        (count,) = _COUNT.unpack(self._read(_COUNT.size))
        if not 0 < count <= MAX_PARTS:
            raise codec.BadMessage("too many parts")
        lengths = struct.unpack(f"<{count}I", self._read(count * _COUNT.size))
        if sum(lengths) > self._max_bytes:
            raise codec.BadMessage("too long")
        *blobs, text = (self._read(length) for length in lengths)
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise codec.BadMessage("not JSON") from error
        return codec.unpack(expected, value, blobs)

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            with contextlib.suppress(TimeoutError):
                rest = rest[self._connection.send(rest) :]
            if rest:
                self._waiting()

    def _read(self, length: int) -> bytes:
        data = bytearray(length)
        rest = memoryview(data)
        while rest:
            with contextlib.suppress(TimeoutError):
                count = self._connection.recv_into(rest)
                if not count:
                    raise EOFError
                rest = rest[count:]
            if rest:
                self._waiting()
        return bytes(data)
