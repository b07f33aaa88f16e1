"""The list of erased cases, withdrawn consents and other changes that a restore repeats.

It lives outside the database, so that restoring a backup cannot shorten it. Format 1 is text: the line
`protection-erasures 1 INSTALLATION`, then a line for each entry. An erasure is a case id. A withdrawal is
`CASE.WHAT.TIME`, with the time in microseconds since 1970.

Format 2 adds the entries of `protection.jobs.journal`, as `+KIND.ORDER.PAYLOAD.CRC32`, with the encrypted
payload in URL-safe base64. A list is written in format 1 until it has such a line.
"""

import base64
import hashlib
import logging
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from filelock import FileLock

from protection.core.refusals import Refused
from protection.documents.text import UNICODE, decode
from protection.vault import backup_folder, master, signing
from protection.vault.models import JournalEntry

logger = logging.getLogger(__name__)

HEADER = "protection-erasures 1"
HEADER_2 = "protection-erasures 2"
FILE_NAME = backup_folder.LIST_NAME
# Several machines share no disk, so with a bucket each entry also leaves an object there. It is empty and
# named by its line, except that a change's line is too long for a name, and is the content.
BUCKET_FOLDER = "erasures"
CHANGE_PREFIX = "change-"


_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Withdrawal:
    case: UUID
    what: str
    at: datetime

    def __str__(self) -> str:
        return f"{self.case}.{self.what}.{(self.at - _EPOCH) // _TICK}"


@dataclass(frozen=True)
class Change:
    kind: str
    order: int
    sealed: bytes

    def __str__(self) -> str:
        line = f"+{self.kind}.{self.order}.{base64.urlsafe_b64encode(self.sealed).decode()}"
        return f"{line}.{zlib.crc32(line.encode()):08x}"


ListEntry = UUID | Withdrawal | Change


@dataclass(frozen=True)
class ErasureList:
    installation: str
    items: frozenset[ListEntry]

    @property
    def cases(self) -> set[UUID]:
        return {item for item in self.items if isinstance(item, UUID)}

    @property
    def changes(self) -> set[Change]:
        return {item for item in self.items if isinstance(item, Change)}


def _item(text: str) -> ListEntry:
    if text.startswith("+"):
        kind, order, sealed, _checksum = text[1:].split(".")
        change = Change(kind, int(order), base64.urlsafe_b64decode(sealed))
        if str(change) != text:
            raise ValueError("The checksum differs.")
        return change
    if "." not in text:
        return UUID(text)
    case, what, ticks = text.split(".")
    return Withdrawal(UUID(case), what, _EPOCH + int(ticks) * _TICK)


def record(case_id: UUID) -> None:
    """Takes effect at once: after a crash, a case listed but not erased is the lesser fault."""
    extend([case_id])


def extend(items: Iterable[ListEntry]) -> None:
    """Also makes the list, if there is none yet."""
    items = set(items)
    if _has_bucket():
        for name, body in {
            "installation-" + signing.installation_id(): b"",
            **dict(map(_object, items)),
        }.items():
            if not default_storage.exists(f"{BUCKET_FOLDER}/{name}"):
                default_storage.save(f"{BUCKET_FOLDER}/{name}", ContentFile(body))
    settings.ERASURE_LIST.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _merge_into(settings.ERASURE_LIST, items)
    if settings.BACKUP_DIR:
        try:
            copy_to_backup_folder()
        except (OSError, Refused):
            # The nightly job tries again every half hour, and raises the alarm.
            logger.exception("Could not copy the list of erasures to the backup folder")


def copy_to_backup_folder() -> None:
    """The copy beside the backups is the one that survives the loss of this machine."""
    _merge_into(backup_folder.require() / FILE_NAME, {item for each in at_hand() for item in each.items})


def _object(item: ListEntry) -> tuple[str, bytes]:
    if isinstance(item, Change):
        return CHANGE_PREFIX + hashlib.sha256(item.sealed).hexdigest(), str(item).encode()
    return str(item), b""


def _from_bucket(name: str) -> ListEntry:
    if not name.startswith(CHANGE_PREFIX):
        return _item(name)
    with default_storage.open(f"{BUCKET_FOLDER}/{name}") as file:
        return _item(file.read().decode())


def _merge_into(file: Path, items: set[ListEntry]) -> None:
    with FileLock(file.with_name(file.name + ".lock")):
        before = read(file) if file.exists() else None
        after = ErasureList(signing.installation_id(), frozenset(items.union(before.items if before else ())))
        if after != before:
            head = f"{HEADER_2 if after.changes else HEADER} {after.installation}"
            master.write_private(file, "\n".join([head, *sorted(map(str, after.items))]))


def read(file: Path) -> ErasureList:
    saved = decode(file.read_bytes(), UNICODE) or ""
    first, *lines = saved.strip().splitlines() or [""]
    if not first.startswith((HEADER + " ", HEADER_2 + " ")):
        raise Refused("not_an_erasure_list", f"{file} is not a list of erasures.")
    try:
        items = frozenset(_item(line.strip()) for line in lines if line.strip())
    except (ValueError, OverflowError):
        detail = f"{file} is damaged: a line is not a case id, a withdrawal or a change."
        raise Refused("erasure_list_damaged", detail) from None
    return ErasureList(first[len(HEADER) :].strip(), items)


def _has_bucket() -> bool:
    return not isinstance(default_storage, FileSystemStorage)


def at_hand() -> list[ErasureList]:
    """Every copy of the list that this machine can reach."""
    files = [settings.ERASURE_LIST, *([settings.BACKUP_DIR / FILE_NAME] if settings.BACKUP_DIR else [])]
    lists = [read(file) for file in files if file.is_file()]
    if _has_bucket():
        names = set(default_storage.listdir(BUCKET_FOLDER)[1])
        owners = {name for name in names if name.startswith("installation-")}
        held = {_object(change)[0]: change for each in lists for change in each.changes}
        items = frozenset(held.get(name) or _from_bucket(name) for name in names - owners)
        lists += [ErasureList(owner.removeprefix("installation-"), items) for owner in owners]
    return lists


def known() -> set[UUID]:
    return {case for found in at_hand() for case in found.cases}


def noted(**conditions: object) -> list[Change]:
    """The changes that the database knows of."""
    return [
        Change(row.kind, row.order, bytes(row.sealed)) for row in JournalEntry.objects.filter(**conditions)
    ]
