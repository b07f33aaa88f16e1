"""One backup a day into PROTECTION_BACKUP_DIR, with the list of erasures and an audit checkpoint."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from protection.audit import checkpoints
from protection.backup import creation
from protection.core.refusals import Refused
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.operations.readings.backups import JOB, PATTERN, has_failed
from protection.staff import alerts
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import backup_folder, erasures

logger = logging.getLogger(__name__)

# The backup day begins at this local hour. A machine that is off at night catches up when it starts.
DAY_STARTS = timedelta(hours=3)
PARTIALS = f"{PATTERN}*.partial"
EVERY = timedelta(minutes=30)
# It has until the next one is due.
TIME_LIMIT = timedelta(hours=24)
# An earlier attempt that has written nothing for this long hangs. Reading the file back writes nothing.
SILENCE = timedelta(hours=6)


def _prune(folder: Path, made: Path) -> None:
    """A file dated after today was made under a wrong clock, and must not outlive true ones."""
    by_age = sorted(folder.glob(PATTERN), key=lambda file: (file <= made, file))
    for old in by_age[: -settings.BACKUPS_KEPT]:
        old.unlink()


def _back_up(folder: Path) -> None:
    erasures.copy_to_backup_folder()
    file = folder / f"protection-{timezone.localtime() - DAY_STARTS:%Y-%m-%d}.backup"
    if not file.exists():
        for abandoned in folder.glob(PARTIALS):
            abandoned.unlink()
        checkpoint = None
        with suppress(checkpoints.ChainBroken):  # which has its own alarm, and must not cost the backup too
            checkpoint = checkpoints.make()
        creation.make(file)
        if checkpoint:
            file.with_suffix(".checkpoint.json").write_bytes(checkpoint)
        _prune(folder, file)
    backup_folder.note_used(folder)


def _back_up_alone() -> bool:
    """False while an attempt that lost its lease is still at work."""
    folder = backup_folder.require()
    try:
        with FileLock(folder / "nightly.lock", timeout=0):
            _back_up(folder)
    except Timeout:
        if any(
            time.time() - file.stat().st_mtime > SILENCE.total_seconds() for file in folder.glob(PARTIALS)
        ):
            raise Refused("backup_hangs", "An earlier backup has not ended.") from None
        return False
    return True


@ledger.handler(JOB, Queue.CASEWORK, every=EVERY, time_limit=TIME_LIMIT)
def back_up(run: ledger.Run) -> None:
    if not settings.BACKUP_DIR:
        return
    try:
        done = _back_up_alone()
    except Exception as error:
        logger.exception("The nightly backup failed")
        if not has_failed():
            alerts.alert(Staff.with_role(Role.ADMIN), "backup_failed")
        raise ledger.Failed(getattr(error, "code", type(error).__name__), permanent=True) from None
    if not done:
        raise ledger.Later(EVERY.total_seconds())
    ledger.dead_letters().filter(name=JOB).delete()
