"""Faults of the installation, which no row should pay for with an attempt."""

import errno
import sqlite3

_POSTGRES_DISK_FULL = "53100"


def is_disk_full(error: BaseException | None) -> bool:
    """Django wraps the database driver's error, so the causes are looked at too."""
    return error is not None and (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
        or is_disk_full(error.__cause__)
    )
