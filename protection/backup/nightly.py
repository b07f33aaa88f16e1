"""One backup a day into PROTECTION_BACKUP_DIR, with the list of erasures and an audit checkpoint."""

import logging
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from protection.audit import checkpoints
from protection.backup import making
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff import alerts
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import erasures

logger = logging.getLogger(__name__)

JOB = "backup.nightly"
# The backup day begins at this local hour. A machine that is off at night catches up when it starts.
DAY_STARTS = timedelta(hours=3)
PATTERN = "protection-????-??-??.backup"


@ledger.handler(JOB, Queue.CASEWORK, every=timedelta(minutes=30))
def back_up(run: ledger.Run) -> None:
    if not settings.BACKUP_DIR:
        return
    file = settings.BACKUP_DIR / f"protection-{timezone.localtime() - DAY_STARTS:%Y-%m-%d}.backup"
    try:
        if not file.exists():
            erasures.extend([])
            checkpoint = checkpoints.make()
            making.make(file)
            file.with_suffix(".checkpoint.json").write_bytes(checkpoint)
            for old in sorted(settings.BACKUP_DIR.glob(PATTERN))[: -settings.BACKUPS_KEPT]:
                old.unlink()
    except Exception as error:
        logger.exception("The nightly backup failed")
        if not has_failed():
            alerts.alert(Staff.holding(Role.ADMIN), "backup_failed")
        raise ledger.Failed(getattr(error, "code", type(error).__name__), permanent=True) from None
    ledger.dead_letters().filter(name=JOB).delete()


def has_failed() -> bool:
    return ledger.dead_letters().filter(name=JOB).exists()


def warning() -> str | None:
    return (
        _("The nightly backup failed. Please tell an admin.")
        if settings.BACKUP_DIR and has_failed()
        else None
    )
