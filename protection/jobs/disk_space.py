"""Whether there is still room to write."""

import os
import tempfile
import time
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from protection.jobs import faults

# More than a small transaction adds to SQLite's log, and little enough to write every few seconds.
PROBE_BYTES = 256 * 1024
# A database on another machine cannot be probed, so a write that it refused is remembered this long.
REMEMBER_SECONDS = 30

_refused_at = -float("inf")


def try_writing(folder: Path) -> None:
    """Raises what a real write would. Free space alone would miss a quota or a disk gone read-only."""
    with tempfile.TemporaryFile(
        dir=next(path for path in (folder, *folder.parents) if path.exists())
    ) as file:
        file.write(os.urandom(PROBE_BYTES))
        file.flush()


def explains(error: BaseException | None) -> bool:
    """Whether this came from a full disk. SQLite may report one as a plain fault of input or output."""
    global _refused_at
    full = faults.is_disk_full(error)
    if not full and isinstance(error, DatabaseError) and connection.vendor == "sqlite":
        try:
            try_writing(settings.DATA_DIR)
        except OSError as refusal:
            full = faults.is_disk_full(refusal)
    if full and isinstance(error, DatabaseError):
        _refused_at = time.monotonic()
    return full


def database_was_just_full() -> bool:
    return time.monotonic() - _refused_at < REMEMBER_SECONDS
