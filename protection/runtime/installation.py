"""Makes an installation ready to use: its folder, secrets and tables."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from protection.audit.models import Entry
from protection.core import buckets
from protection.core.hooks import Hook
from protection.runtime import crawler_role, first_tables
from protection.vault import erasures, keys, master
from protection.vault.models import WrappedKey

_PREPARE_LOCK = int.from_bytes(b"prepare")

# The part of an upgrade that needs the keys, which migrations lack. It is called at every start.
upgrade_data: Hook[[], None] = Hook()


def prepare() -> None:
    """Safe to repeat, and to run while the server does."""
    os.umask(0o077)
    settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    if unfinished_restore().exists():
        raise ImproperlyConfigured("A restore was interrupted. Run `protection restore` again.")
    with FileLock(settings.DATA_DIR / "prepare.lock"), _explained(), _alone():
        if settings.EMBEDDED:
            _ensure_secret_key()
        migrate()
        if connection.vendor == "postgresql":
            crawler_role.ensure()
        # A new master key beside old data would hide the fact that the right one is missing.
        if settings.EMBEDDED and not master.is_available() and not WrappedKey.objects.exists():
            master.create()
        keys.ensure_installation_keys()
        if settings.FILES_BUCKET:
            # An outage must not keep the portal from starting. `doctor` reports it.
            with suppress(buckets.BucketUnavailable):
                buckets.ensure(settings.FILES_BUCKET)
        if not settings.ERASURE_LIST.exists():
            # A list that was lost must not come back empty, so it starts from what the database remembers.
            erased = Entry.objects.filter(action="case.erased").values_list("case_id", flat=True)
            erasures.extend([*filter(None, erased), *erasures.noted()])
        upgrade_data()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise ImproperlyConfigured(f"The database cannot be opened: {error}") from None
    except buckets.BucketUnavailable as error:
        raise ImproperlyConfigured(f"{error} Check PROTECTION_S3_ENDPOINT.") from None


@contextmanager
def _alone() -> Iterator[None]:
    """Machines that start together take turns."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_PREPARE_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_PREPARE_LOCK])


def unfinished_restore() -> Path:
    """While this file exists the database may hold cases that have yet to be erased again."""
    return settings.DATA_DIR / "restore.unfinished"


def exists() -> bool:
    """Makes nothing, not even the empty file that opening SQLite would leave."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    with _explained():
        return WrappedKey._meta.db_table in connection.introspection.table_names()


def require_existing() -> None:
    """For commands that would otherwise report success on a new, empty installation in a mistyped folder."""
    if not exists():
        raise ImproperlyConfigured(
            f"There is no installation in {settings.DATA_DIR}. Is PROTECTION_DATA_DIR right?"
        )
    prepare()


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    known_apps = {app for app, _name in graph.nodes}
    if any(key not in graph.nodes and key[0] in known_apps for key in executor.loader.applied_migrations):
        raise ImproperlyConfigured("The database belongs to a later release. Upgrade this machine first.")
    return not executor.migration_plan(graph.leaf_nodes())


def _ensure_secret_key() -> None:
    try:
        settings.SECRET_KEY  # noqa: B018 - Django raises when it is empty
    except ImproperlyConfigured:
        settings.SECRET_KEY = secrets.token_urlsafe(50)
        master.write_private(settings.SECRET_KEY_FILE, settings.SECRET_KEY)


def migrate() -> None:
    if first_tables.are_needed():
        first_tables.create()
    elif not is_migrated():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
