"""Replaces the master key. Only the wrapped keys change; no case data is encrypted again.

At every moment the key file opens every row: the new key joins it first, and the old one leaves it last.
So the server may run meanwhile, and a rotation that was interrupted goes on when it is run again.
"""

from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from filelock import FileLock

from protection.core.refusals import Refused
from protection.vault import cipher, keys, master
from protection.vault.models import WrappedKey

BATCH = 500


@dataclass(frozen=True)
class Rotation:
    rewrapped: int
    # Where the old key now lies, or None if the operator manages the keys.
    retired_file: Path | None


def rotate() -> Rotation:
    # Other machines have their own copy of the key, which this one cannot change.
    own_file = settings.EMBEDDED and not settings.MASTER_KEY
    with FileLock(settings.DATA_DIR / "rotate.lock"):
        if len(master.ring()) == 1:
            if not own_file:
                raise Refused(
                    "new_key_needed",
                    "Make a key with `openssl rand -base64 32`. On every machine, put it and a comma "
                    "before the present master key, and restart. Then run this again.",
                )
            _write(settings.MASTER_KEY_FILE, [cipher.new_key(), master.load()])
        rewrapped = _rewrap()
        keys.flush_traces()
        return Rotation(rewrapped, _retire() if own_file else None)


def _write(file: Path, ring: list[bytes]) -> None:
    master.write_private(file, "\n".join(map(master.encode, ring)))


@transaction.atomic
def _rewrap() -> int:
    if connection.vendor == "postgresql":
        # Waits for keys that are being made or destroyed. SQLite has one writer anyway.
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {WrappedKey._meta.db_table} IN EXCLUSIVE MODE")
    newest, masters = master.load(), master.by_id()
    old = WrappedKey.objects.exclude(master_id=master.identify(newest))
    rows = [keys.wrap(row, keys.unwrap(row, masters), newest) for row in old]
    WrappedKey.objects.bulk_update(rows, ["wrapped", "master_id"], batch_size=BATCH)
    return len(rows)


def _retire() -> Path:
    """Backups made so far open only with the old key, so it is set aside and not destroyed."""
    newest, *old = master.ring()
    file = settings.MASTER_KEY_FILE.with_name(f"retired-{master.identify(old[0])}.key")
    _write(file, old)
    _write(settings.MASTER_KEY_FILE, [newest])
    return file
