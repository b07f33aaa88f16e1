"""The base of every command."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from protection.core.refusals import Refused
from protection.runtime import installation


class Command(BaseCommand):
    # True makes the data folder, keys and database first, so the command works before the first `serve`.
    needs_installation = False
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_installation:
                installation.prepare()
            return super().execute(*args, **options)
        except Refused as refusal:
            raise CommandError(refusal.detail) from None
        except OSError as error:
            if not error.filename:
                raise
            raise CommandError(f"{error.filename}: {error.strerror}.") from None
