"""Makes an installation ready to use: its folder, secrets and tables."""

import os
import secrets

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from protection.vault import keys, master
from protection.vault.models import WrappedKey


def prepare() -> None:
    """Safe to repeat, and to run while the server does."""
    os.umask(0o077)
    settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.DATA_DIR / "prepare.lock"):
        if settings.EMBEDDED:
            _ensure_secret_key()
        try:
            _migrate()
        except DatabaseError as error:
            raise ImproperlyConfigured(f"The database cannot be opened: {error}") from None
        # A new master key beside old data would hide the fact that the right one is missing.
        if settings.EMBEDDED and not master.is_available() and not WrappedKey.objects.exists():
            master.create()
        keys.ensure_installation_keys()


def _ensure_secret_key() -> None:
    try:
        settings.SECRET_KEY  # noqa: B018 - Django raises when it is empty
    except ImproperlyConfigured:
        settings.SECRET_KEY = secrets.token_urlsafe(50)
        master.write_private(settings.SECRET_KEY_FILE, settings.SECRET_KEY)


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
