"""The list of erased cases and withdrawn consents.

It lives outside the database, so that restoring a backup cannot shorten it. Format 1 is text: the line
`protection-erasures 1 INSTALLATION`, then a line for each entry. An erasure is a case id. A withdrawal is
`CASE.WHAT.TIME`, with the time in microseconds since 1970.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from filelock import FileLock

from protection.refusals import Refused
from protection.vault import master, signing

logger = logging.getLogger(__name__)

HEADER = "protection-erasures 1"
FILE_NAME = "erasures.txt"
# Several machines share no disk, so with a bucket each entry also leaves an empty object there.
BUCKET_FOLDER = "erasures"


_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Withdrawal:
    case: UUID
    what: str
    at: datetime

    def __str__(self) -> str:
        return f"{self.case}.{self.what}.{(self.at - _EPOCH) // _TICK}"


Item = UUID | Withdrawal


@dataclass(frozen=True)
class ErasureList:
    installation: str
    items: frozenset[Item]

    @property
    def cases(self) -> set[UUID]:
        return {item for item in self.items if isinstance(item, UUID)}


def _item(text: str) -> Item:
    if "." not in text:
        return UUID(text)
    case, what, ticks = text.split(".")
    return Withdrawal(UUID(case), what, _EPOCH + int(ticks) * _TICK)


def record(case_id: UUID) -> None:
    """Takes effect at once: after a crash, a case listed but not erased is the lesser fault."""
    extend([case_id])


def extend(items: Iterable[Item]) -> None:
    """Also makes the list, if there is none yet."""
    items = set(items)
    if _has_bucket():
        for name in {"installation-" + signing.installation_id(), *map(str, items)}:
            if not default_storage.exists(f"{BUCKET_FOLDER}/{name}"):
                default_storage.save(f"{BUCKET_FOLDER}/{name}", ContentFile(b""))
    _merge_into(settings.ERASURE_LIST, items)
    if settings.BACKUP_DIR:
        # The copy beside the backups is the one that survives the loss of this machine.
        try:
            _merge_into(settings.BACKUP_DIR / FILE_NAME, {item for each in at_hand() for item in each.items})
        except (OSError, Refused):
            logger.exception("Could not copy the list of erasures to the backup folder")


def _merge_into(file: Path, items: set[Item]) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(file.with_name(file.name + ".lock")):
        listed = read(file).items if file.exists() else frozenset()
        lines = [f"{HEADER} {signing.installation_id()}", *sorted(map(str, listed | items))]
        master.write_private(file, "\n".join(lines))


def read(file: Path) -> ErasureList:
    saved = file.read_bytes()
    encoding = "utf-16" if saved[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    first, *lines = saved.decode(encoding, errors="replace").strip().splitlines() or [""]
    if not first.startswith(HEADER + " "):
        raise Refused("not_an_erasure_list", f"{file} is not a list of erasures.")
    try:
        items = frozenset(_item(line.strip()) for line in lines if line.strip())
    except (ValueError, OverflowError):
        detail = f"{file} is damaged: a line is neither a case id nor a withdrawal."
        raise Refused("erasure_list_damaged", detail) from None
    return ErasureList(first.removeprefix(HEADER).strip(), items)


def _has_bucket() -> bool:
    return not isinstance(default_storage, FileSystemStorage)


def at_hand() -> list[ErasureList]:
    """Every copy of the list that this machine can reach."""
    files = [settings.ERASURE_LIST, *([settings.BACKUP_DIR / FILE_NAME] if settings.BACKUP_DIR else [])]
    lists = [read(file) for file in files if file.is_file()]
    if _has_bucket():
        names = set(default_storage.listdir(BUCKET_FOLDER)[1])
        owners = {name for name in names if name.startswith("installation-")}
        items = frozenset(map(_item, names - owners))
        lists += [ErasureList(owner.removeprefix("installation-"), items) for owner in owners]
    return lists


def known() -> set[UUID]:
    return {case for found in at_hand() for case in found.cases}
