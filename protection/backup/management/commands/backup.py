from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from protection.backup import creation, progress
from protection.runtime import commands, installation


class Command(commands.Command):
    help = "Write an encrypted backup of the database and the files. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        installation.require_existing()
        with progress.shown("Backing up") as advance:
            creation.make(options["file"], advance)
        self.stdout.write(f"Wrote {options['file']}. To restore it you will also need:")
        self.stdout.write("- the master key, which is not in it. Keep the two apart.")
        self.stdout.write(f"- the newest list of erasures, {settings.ERASURE_LIST}.")
