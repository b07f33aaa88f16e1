"""The backup file.

Format 1 is the line `protection-backup 1`, a line with the id of the master key, then frames. A frame is an
8-byte length and a sealed value. The first holds a random key, sealed under the master key. Each later one
holds a record, sealed under that random key and bound to its position: a line of JSON, then a body. The last
record is of the kind `end`. So a file that was changed, reordered or cut short does not open.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from protection.core.refusals import Refused
from protection.vault import cipher, master

MAGIC = b"protection-backup "
VERSION = b"1"
LENGTH_BYTES = 8
LONGEST_LINE = 64
# Far above any stored file, and low enough that a damaged length cannot exhaust the memory.
LARGEST_FRAME = 2 * 1024**3


@dataclass(frozen=True)
class ArchiveRecord:
    kind: str
    name: str = ""
    body: bytes = b""


class ArchiveWriter:
    def __init__(self, out: BinaryIO) -> None:
        self._out, self._key, self._positions = out, cipher.new_key(), count()
        master_key = master.load()
        out.write(MAGIC + VERSION + b"\n" + master.identify(master_key).encode() + b"\n")
        self._frame(cipher.seal(master_key, self._key, "backup"))

    def _frame(self, sealed: bytes) -> None:
        self._out.write(len(sealed).to_bytes(LENGTH_BYTES))
        self._out.write(sealed)

    def add(self, record: ArchiveRecord) -> None:
        plain = json.dumps([record.kind, record.name]).encode() + b"\n" + record.body
        self._frame(cipher.seal(self._key, plain, f"backup:{next(self._positions)}"))

    def finish(self) -> None:
        self.add(ArchiveRecord("end"))


def _frame(source: BinaryIO) -> bytes:
    length = int.from_bytes(source.read(LENGTH_BYTES))
    if length > min(LARGEST_FRAME, os.fstat(source.fileno()).st_size - source.tell()):
        raise cipher.Unreadable("cut short")
    return source.read(length)


def records(file: Path, masters: dict[str, bytes]) -> Iterator[ArchiveRecord]:
    """Damage is found only when it is reached, so read a file through once before acting on it."""
    with file.open("rb") as source:
        first = source.readline(LONGEST_LINE)
        if not first.startswith(MAGIC):
            raise Refused("not_a_backup", f"{file} is not a backup made by `protection backup`.")
        if first.removeprefix(MAGIC).strip() != VERSION:
            raise Refused("newer_backup", f"{file} is damaged, or was made by a later release.")
        needed = source.readline(LONGEST_LINE).strip().decode("ascii", "replace")
        try:
            wrapped = _frame(source)
            if wrapped and needed not in masters:
                raise Refused(
                    "other_key", f"{file} was made under another master key, whose id is {needed!a}."
                )
            key = cipher.unseal(masters.get(needed, b""), wrapped, "backup")
            for position in count():
                head, _break, body = cipher.unseal(key, _frame(source), f"backup:{position}").partition(b"\n")
                kind, name = json.loads(head)
                if kind == "end":
                    return
                yield ArchiveRecord(kind, name, body)
        except cipher.Unreadable:
            raise Refused("backup_damaged", f"{file} is damaged or cut short.") from None


def is_replaceable(file: Path) -> bool:
    """Only an earlier backup or an empty file is: a slip must not overwrite the master key."""
    if not file.is_file():
        return False
    with file.open("rb") as source:
        return source.read(len(MAGIC)) in (MAGIC, b"")
