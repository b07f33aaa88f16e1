"""The `protection` command."""

import os
import sys
import tempfile
from contextlib import ExitStack
from importlib import metadata

from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, ManagementUtility, get_commands, load_command_class

from protection.runtime import loading

# These make up their own cases, so they get a throw-away installation in place of the real one.
PRACTICE_COMMANDS = {"demo", "benchmark"}
OWN_APPS = ("protection", "cases", "matching", "takedowns")


class Utility(ManagementUtility):
    def __init__(self, argv: list[str] | None = None) -> None:
        super().__init__(argv)
        self._loading = ExitStack()

    def execute(self) -> None:
        with self._loading:
            self._loading.enter_context(loading.for_good())
            super().execute()

    def fetch_command(self, subcommand: str) -> BaseCommand:
        """The last step of loading."""
        with self._loading:
            return super().fetch_command(subcommand)

    def main_help_text(self, commands_only: bool = False) -> str:
        own = sorted((name, app) for name, app in get_commands().items() if app.startswith(OWN_APPS))
        if commands_only:
            return "\n".join(name for name, _app in own)
        rows = [f"  {name:<18}{load_command_class(app, name).help.splitlines()[0]}" for name, app in own]
        return "\n".join(["Usage: protection COMMAND [--help]", "", *rows])


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(metadata.version("protection"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "protection.settings"
    with ExitStack() as stack:
        if arguments and arguments[0] in PRACTICE_COMMANDS:
            folder = tempfile.TemporaryDirectory(prefix="protection-practice-", ignore_cleanup_errors=True)
            os.environ["PROTECTION_PRACTICE_DIR"] = stack.enter_context(folder)
        try:
            # Loaded here because Django would otherwise turn a bad setting into "unknown command".
            import protection.settings  # noqa: F401

            Utility(["protection", *arguments]).execute()
        except ImproperlyConfigured as error:
            sys.exit(str(error))
        except KeyboardInterrupt:
            sys.exit(130)
