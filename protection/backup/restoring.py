"""Restores a backup into an empty installation, and repeats the erasures and other changes made since."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from cases.casework import lifecycle
from cases.privacy import erasure
from protection.audit import chain as audit
from protection.audit import checkpoints
from protection.audit.models import Entry
from protection.backup import archive, revocations, rows
from protection.backup.creation import Progress
from protection.backup.manifest import Manifest
from protection.core.refusals import Refused
from protection.jobs import dispatch, journal
from protection.jobs.models import Lease
from protection.runtime import embedded, installation
from protection.staff.models import Invitation
from protection.vault import erasures, keys, master
from protection.vault.models import WrappedKey


@dataclass(frozen=True)
class Restored:
    made_at: str
    erased_again: int
    withdrawn_again: int
    audit: audit.ChainVerdict
    # How many entries of each kind in the journal were repeated.
    repeated: dict[str, int] = field(default_factory=dict)
    locked_out: list[str] = field(default_factory=list)


def restore(
    file: Path,
    *,
    key_file: Path | None = None,
    erasure_file: Path | None = None,
    without_erasures: bool = False,
    progress: Progress = lambda size: None,
) -> Restored:
    """Every check comes before the first change."""
    ring = _master_keys(key_file)
    masters = {master.identify(key): key for key in ring}
    manifest = _read_through(file, masters, progress)
    if set(manifest.migrations.items()) - set(MigrationLoader(None).graph.nodes):
        raise Refused("newer_backup", f"{file} was made by a later release. Upgrade first.")
    _require_empty()
    listed = _listed(manifest, erasure_file, without_erasures)
    changes = [item for item in listed if isinstance(item, erasures.Change)]
    journal.require_known(changes)

    os.umask(0o077)
    settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    with embedded.sole_server():
        installation.unfinished_restore().touch()
        if not master.is_available():
            master.write_private(settings.MASTER_KEY_FILE, "\n".join(map(master.encode, ring)))
        _drop_tables()
        _load(file, masters, manifest, progress)
        installation.migrate()
        keys.clear_cache()
        dispatch.release(Lease.objects.all())
        erasures.extend([*listed, *erasures.noted()])
        repeated = journal.repeat_missing(changes)
        Invitation.objects.filter(staff=None).delete()  # `serve` prints a new one while there is no admin
        erased = [item for item in listed if isinstance(item, UUID)]
        revived = [case for case in erased if WrappedKey.objects.filter(name=str(case)).exists()]
        for case_id in revived:
            erasure.erase_restored(case_id)
        withdrawals = [item for item in listed if isinstance(item, erasures.Withdrawal)]
        withdrawn = sum(map(lifecycle.withdraw_restored, sorted(withdrawals, key=lambda each: each.at)))
        audit.record("backup.restored", actor=audit.Actor.SYSTEM, erasure_list=not without_erasures)
        checkpoints.forget()
        installation.unfinished_restore().unlink()
        installation.prepare()
    verdict = checkpoints.verify([])
    return Restored(
        manifest.made_at, len(revived), withdrawn, verdict, dict(repeated), revocations.locked_out()
    )


def _master_keys(key_file: Path | None) -> list[bytes]:
    if key_file is None:
        if not master.is_available():
            raise Refused("key_needed", "A backup opens only with its master key. Give --master-key FILE.")
        return master.ring()
    given = master.read_file(key_file)
    if master.is_available() and not set(given) <= set(master.ring()):
        place = "PROTECTION_MASTER_KEY" if settings.MASTER_KEY else settings.MASTER_KEY_FILE
        raise Refused("other_key", f"There is already another master key in {place}. Move it away first.")
    return given


def _read_through(file: Path, masters: dict[str, bytes], progress: Progress) -> Manifest:
    records = archive.records(file, masters)
    manifest = Manifest.decode(next(records).body)
    for record in records:
        progress(len(record.body))
    return manifest


def _require_empty() -> None:
    """Whatever anybody does leaves an audit entry, so an installation with none has nothing to lose."""
    if installation.unfinished_restore().exists() or not installation.exists():
        return
    if Entry._meta.db_table in connection.introspection.table_names() and Entry.objects.exists():
        raise Refused("not_empty", "This installation holds data. Restore into an empty folder or database.")


def _listed(manifest: Manifest, erasure_file: Path | None, without_erasures: bool) -> set[erasures.ListEntry]:
    lists = [found for found in erasures.at_hand() if found.installation == manifest.installation]
    if erasure_file:
        lists.append(erasures.read(erasure_file))
        if lists[-1].installation != manifest.installation:
            raise Refused("other_list", f"{erasure_file} lists the erasures of another installation.")
    listed = {item for found in lists for item in found.items}
    before = set(map(UUID, manifest.erased))
    if not without_erasures and not (lists and before <= listed):
        cause = (
            "This list of erasures is older than the backup" if lists else "There is no list of erasures here"
        )
        raise Refused(
            "erasure_list_needed",
            f"{cause}, so cases that were erased since could come back. Give the newest {erasures.FILE_NAME} "
            "with --erasures FILE or, if it is lost, accept that with --without-erasures.",
        )
    return listed | before


def _drop_tables() -> None:
    """The backup may need tables as an earlier release had them."""
    present = connection.introspection.django_table_names(only_existing=True, include_views=False)
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in [*present, "django_migrations"]:
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")


def _load(file: Path, masters: dict[str, bytes], manifest: Manifest, progress: Progress) -> None:
    apps = MigrationExecutor(connection).migrate(list(manifest.migrations.items())).apps
    tables = {model._meta.label_lower: model for model in rows.tables(apps)}
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables.values():
            if model._base_manager.exists():  # rows that a migration made
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for record in archive.records(file, masters):
            if record.kind == "rows":
                rows.load(tables[record.name], record.body)
            elif record.kind == "file":
                default_storage.delete(record.name)
                default_storage.save(record.name, ContentFile(record.body))
            progress(len(record.body))
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
