"""Whether the nightly backup is in order."""

from django.conf import settings
from django.utils.translation import gettext as _

from protection.jobs import ledger

JOB = "backup.nightly"
PATTERN = "protection-????-??-??.backup"


def has_failed() -> bool:
    return ledger.dead_letters().filter(name=JOB).exists()


def has_failed_unannounced() -> bool:
    """It never came to an end, so it could not mail the admins itself."""
    return ledger.dead_letters().filter(name=JOB, failure__in=("worker_lost", "timed_out")).exists()


def warning() -> str | None:
    return _("The nightly backup failed.") if settings.BACKUP_DIR and has_failed() else None
