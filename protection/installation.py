"""Makes an installation ready to use: its folder, secrets and tables."""

import os
import secrets
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from protection.audit.models import Entry
from protection.vault import erasures, keys, master
from protection.vault.models import WrappedKey


def prepare() -> None:
    """Safe to repeat, and to run while the server does."""
    os.umask(0o077)
    settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    if unfinished_restore().exists():
        raise ImproperlyConfigured("A restore was interrupted. Run `protection restore` again.")
    with FileLock(settings.DATA_DIR / "prepare.lock"):
        if settings.EMBEDDED:
            _ensure_secret_key()
        try:
            migrate()
        except DatabaseError as error:
            raise ImproperlyConfigured(f"The database cannot be opened: {error}") from None
        # A new master key beside old data would hide the fact that the right one is missing.
        if settings.EMBEDDED and not master.is_available() and not WrappedKey.objects.exists():
            master.create()
        keys.ensure_installation_keys()
        if not settings.ERASURE_LIST.exists():
            # A list that was lost must not come back empty, so it starts from what the log remembers.
            erased = Entry.objects.filter(action="case.erased").values_list("case_id", flat=True)
            erasures.extend(filter(None, erased))


def unfinished_restore() -> Path:
    """While this file exists the database may hold cases that have yet to be erased again."""
    return settings.DATA_DIR / "restore.unfinished"


def exists() -> bool:
    """Makes nothing, not even the empty file that opening SQLite would leave."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    try:
        return WrappedKey._meta.db_table in connection.introspection.table_names()
    except DatabaseError as error:
        raise ImproperlyConfigured(f"The database cannot be opened: {error}") from None


def require_existing() -> None:
    """For commands that would otherwise report success on a new, empty installation in a mistyped folder."""
    if not exists():
        raise ImproperlyConfigured(
            f"There is no installation in {settings.DATA_DIR}. Is PROTECTION_DATA_DIR right?"
        )
    prepare()


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def _ensure_secret_key() -> None:
    try:
        settings.SECRET_KEY  # noqa: B018 - Django raises when it is empty
    except ImproperlyConfigured:
        settings.SECRET_KEY = secrets.token_urlsafe(50)
        master.write_private(settings.SECRET_KEY_FILE, settings.SECRET_KEY)


def migrate() -> None:
    if not is_migrated():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
