"""Items as sealed chunks, within a budget.

An item is known by its name and size. Each chunk is sealed to the item's name and its own number.
"""

import enum
import io
import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

from matching.crawl.scratch.backends import Backend, Full, Stored
from protection.core.buckets import BucketUnavailable
from protection.vault import cipher

logger = logging.getLogger(__name__)

FORMAT = 1
CHUNK_BYTES = 2 << 20
# More would only make the wait longer: analysis takes about a minute for this many.
MAX_WAITING_IMAGES = 2000
# Other processes write and delete too, so the store is measured again this often.
MEASURE_SECONDS = 0.25
# Listing a full bucket is slow. It then waits this many times as long as it took, though not over the limit.
MEASURE_REST, LONGEST_REST_SECONDS = 20, 10
OUTAGE_REST_SECONDS = 2


class Area(enum.StrEnum):
    """Each has a budget of its own, so that videos never starve images."""

    IMAGES = "images"
    VIDEOS = "videos"
    TEXTS = "texts"


SHARES = {Area.IMAGES: 0.18, Area.VIDEOS: 0.8, Area.TEXTS: 0.02}
# A chunk older than this, of an item that no row names, is not from a download in progress.
ORPHAN_SECONDS = {Area.IMAGES: 90, Area.VIDEOS: 20 * 60, Area.TEXTS: 90}


class Lost(Exception):
    """The item is gone or cannot be opened. Fetch it again."""


class Scratch:
    def __init__(self, backend: Backend, key: bytes, capacity: int) -> None:
        self._backend, self._key, self.capacity = backend, key, capacity
        # When each area is next to be measured, its bytes and its chunks.
        self._usage: dict[Area, tuple[float, int, int]] = {}
        self._measuring = threading.Lock()

    def share(self, area: Area) -> int:
        return int(self.capacity * SHARES[area])

    def used(self, area: Area) -> int:
        return self._measure(area)[1]

    def has_room(self, area: Area, size: int = 1) -> bool:
        """An empty area takes anything, so that an item larger than the budget cannot wait for ever."""
        _, used, count = self._measure(area)
        crowded = area is Area.IMAGES and count >= MAX_WAITING_IMAGES
        return not used or (used + size <= self.share(area) and not crowded)

    def writer(self, area: Area) -> "ScratchWriter":
        return ScratchWriter(self, area)

    def read(self, name: str, size: int) -> bytes:
        return b"".join(self.chunk(name, index) for index in range(_chunk_count(size)))

    def open(self, name: str, size: int) -> io.BufferedReader:
        """Seekable. It holds one chunk at a time; any read may raise `Lost`."""
        reader = _Reader(self, name, size)
        reader.load(0)
        return io.BufferedReader(reader)

    def delete(self, items: Iterable[tuple[str, int]]) -> None:
        names = [f"{name}.{index}" for name, size in items if name for index in range(_chunk_count(size))]
        if names:
            self._backend.delete(names)

    def remove_orphans(self, in_use: Callable[[], Collection[str]]) -> None:
        """Removes what a killed worker left behind."""
        for area in Area:
            items: dict[str, list[Stored]] = defaultdict(list)
            for stored in self._backend.listing(area):
                items[stored.name.rpartition(".")[0]].append(stored)
            wanted, cutoff = in_use() if items else (), time.time() - ORPHAN_SECONDS[area]
            for name, stored_chunks in items.items():
                if name not in wanted and all(stored.written < cutoff for stored in stored_chunks):
                    self._backend.delete(stored.name for stored in stored_chunks)

    def chunk(self, name: str, index: int) -> bytes:
        sealed = self._backend.get(f"{name}.{index}")
        try:
            return cipher.unseal(self._key, sealed or b"", f"scratch/{FORMAT}/{name}.{index}")
        except cipher.Unreadable:
            raise Lost from None

    def put_chunk(self, area: Area, name: str, index: int, data: bytes) -> None:
        sealed = cipher.seal(self._key, data, f"scratch/{FORMAT}/{name}.{index}")
        try:
            self._backend.put(f"{name}.{index}", sealed)
        except BucketUnavailable:
            raise Full from None
        # Or a listing that began before this chunk was there would write it out of the count.
        with self._measuring:
            due, used, count = self._usage.get(area, (0.0, 0, 0))
            self._usage[area] = (due, used + len(data), count + 1)

    def _measure(self, area: Area) -> tuple[float, int, int]:
        with self._measuring:
            if (began := time.monotonic()) >= self._usage.get(area, (0.0, 0, 0))[0]:
                try:
                    sizes = [stored.size for stored in self._backend.listing(area)]
                    rest = min(MEASURE_REST * (time.monotonic() - began), LONGEST_REST_SECONDS)
                except BucketUnavailable:
                    # A store that is out of reach counts as full: the crawl waits, and nothing fails.
                    logger.warning("The scratch store cannot be reached")
                    sizes, rest = [self.capacity], OUTAGE_REST_SECONDS
                self._usage[area] = (time.monotonic() + max(MEASURE_SECONDS, rest), sum(sizes), len(sizes))
            return self._usage[area]


def _chunk_count(size: int) -> int:
    return -(-size // CHUNK_BYTES)


class ScratchWriter:
    def __init__(self, store: Scratch, area: Area) -> None:
        self._store, self._area = store, area
        self.name = f"{area}/{secrets.token_hex(12)}"
        self.size = 0
        self._pending = bytearray()
        self._written = 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._pending += data
        while len(self._pending) >= CHUNK_BYTES:
            self._flush()

    def finish(self) -> None:
        if self._pending:
            self._flush()

    def discard(self) -> None:
        with suppress(BucketUnavailable):  # the sweep for orphans takes them
            self._store.delete([(self.name, self._written * CHUNK_BYTES)])

    def _flush(self) -> None:
        self._store.put_chunk(self._area, self.name, self._written, bytes(self._pending[:CHUNK_BYTES]))
        del self._pending[:CHUNK_BYTES]
        self._written += 1


class _Reader(io.RawIOBase):
    def __init__(self, store: Scratch, name: str, size: int) -> None:
        self._store, self._item, self._size = store, name, size
        self._position, self._index, self._chunk = 0, -1, memoryview(b"")

    def load(self, index: int) -> None:
        if index != self._index:
            self._index, self._chunk = index, memoryview(self._store.chunk(self._item, index))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        index, start = divmod(self._position, CHUNK_BYTES)
        self.load(index)
        part = self._chunk[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
