"""Writes a backup while the server goes on working."""

import os
import secrets
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection

from protection.audit import chain as audit
from protection.backup import archive, rows
from protection.backup.archive import ArchiveRecord
from protection.backup.manifest import Manifest
from protection.core.refusals import Refused
from protection.vault import erasures, master

# Told the number of bytes that each record adds.
Progress = Callable[[int], object]


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that only reads. Django's own would take SQLite's write lock and stop the server."""
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if postgres else "BEGIN DEFERRED")
        try:
            cursor.execute("SELECT count(*) FROM django_migrations")  # the first read fixes the moment
            cursor.fetchall()
            yield
        finally:
            cursor.execute("ROLLBACK")


def _stored_names(folder: str = "") -> Iterator[str]:
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in names)
    for inner in folders:
        if folder + inner != erasures.BUCKET_FOLDER:
            yield from _stored_names(f"{folder}{inner}/")


def _files(copied: dict[str, int]) -> Iterator[ArchiveRecord]:
    """`copied` holds sizes, so that a file that was still being written is copied again."""
    for name in _stored_names():
        with suppress(FileNotFoundError):
            if name not in copied or copied[name] != default_storage.size(name):
                with default_storage.open(name) as file:
                    body = file.read()
                copied[name] = len(body)
                yield ArchiveRecord("file", name, body)


def _records() -> Generator[ArchiveRecord]:
    yield ArchiveRecord("manifest", body=Manifest.now().encode())
    copied: dict[str, int] = {}
    # A file is written before its row and deleted after it. So the rows' files are either there
    # just before the moment of the snapshot, or just after it.
    yield from _files(copied)
    with _one_moment():
        yield from _files(copied)
        for model in rows.tables(apps):
            for body in rows.dump(model):
                yield ArchiveRecord("rows", model._meta.label_lower, body)


def make(file: Path, progress: Progress = lambda size: None) -> None:
    """The file appears only once it is complete and has been read back."""
    if not file.parent.is_dir():
        raise Refused("no_folder", f"There is no folder {file.parent}.")
    if file.exists() and not archive.is_replaceable(file):
        raise Refused("not_a_backup", f"{file} exists and is not a backup. Choose another name.")
    partial = file.with_name(f"{file.name}.{secrets.token_hex(4)}.partial")
    masters = master.by_id()
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as out:
            writer = archive.ArchiveWriter(out)
            with closing(_records()) as records:
                for record in records:
                    writer.add(record)
                    progress(len(record.body))
            writer.finish()
            out.flush()
            os.fsync(out.fileno())
        if master.by_id() != masters:
            raise Refused("keys_rotated", "The master key was replaced during the backup. Run it again.")
        for _record in archive.records(partial, masters):
            pass
        master.move_into_place(partial, file)
    except OSError as error:
        raise Refused("cannot_write", f"Cannot write {file}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
    audit.record("backup.made", actor=audit.Actor.SYSTEM)
