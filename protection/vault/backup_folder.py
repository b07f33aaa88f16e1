"""Whether PROTECTION_BACKUP_DIR is really there. Writing to the place of an unplugged disk fills this one."""

from pathlib import Path

from django.conf import settings

from protection.core.refusals import Refused
from protection.vault.models import BackupFolder

LIST_NAME = "erasures.txt"


def require() -> Path:
    """Never makes the folder. One that has held backups and now holds none is a bare mount point."""
    folder = settings.BACKUP_DIR
    if folder is None or not folder.is_dir():
        raise Refused("no_backup_folder", f"There is no folder {folder}. Plug in its disk, or make it.")
    is_bare = not (folder / LIST_NAME).exists() and not any(folder.glob("*.backup"))
    if is_bare and BackupFolder.objects.filter(path=str(folder)).exists():
        raise Refused(
            "backup_disk_missing",
            f"{folder} has lost its backups. Plug in its disk or, if this is a new one, "
            f"run once: protection backup {folder / 'first.backup'}",
        )
    return folder


def note_used(folder: Path) -> None:
    BackupFolder.objects.get_or_create(path=str(folder))
