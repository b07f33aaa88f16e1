"""What holds the scratch store's sealed chunks. SCRATCH_BACKEND names a class that takes no arguments."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


class Full(Exception):
    """There is no room just now."""


@dataclass(frozen=True, slots=True)
class Stored:
    name: str
    size: int
    written: float  # seconds since the epoch


class Backend(Protocol):
    """Names look like `images/3f9c….0`. It raises `Full`, or `BucketUnavailable` while it is out of reach."""

    def put(self, name: str, data: bytes) -> None: ...

    def get(self, name: str) -> bytes | None:
        """None if it is not there."""

    def delete(self, names: Iterable[str]) -> None: ...

    def listing(self, area: str) -> Iterator[Stored]: ...


class Folder:
    """Files under SCRATCH_DIR, which may vanish at any moment."""

    def __init__(self) -> None:
        self._root = settings.SCRATCH_DIR
        self._claim()

    def put(self, name: str, data: bytes) -> None:
        path = self._root / name
        try:
            if not path.parent.exists():
                self._claim()
                path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            path.unlink(missing_ok=True)
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise Full from None
            raise

    def get(self, name: str) -> bytes | None:
        try:
            return (self._root / name).read_bytes()
        except FileNotFoundError:
            return None

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self._root / name).unlink(missing_ok=True)

    def listing(self, area: str) -> Iterator[Stored]:
        with suppress(FileNotFoundError), os.scandir(self._root / area) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield Stored(f"{area}/{entry.name}", status.st_size, status.st_mtime)

    def _claim(self) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Anyone may create a folder in /dev/shm, and could have made ours first.
        if hasattr(os, "getuid") and self._root.lstat().st_uid not in (0, os.getuid()):
            raise ImproperlyConfigured(f"{self._root} belongs to another user. Set PROTECTION_SCRATCH_DIR.")
