from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from protection.runtime import commands, secret_files


class Command(commands.Command):
    help = "Production: make every key and password, as the settings files that compose.yaml reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="Where compose.yaml is.")
        parser.add_argument("--host", required=True, help="The public name, such as help.example.org.")
        parser.add_argument(
            "--master-key", type=Path, metavar="FILE", help="Keep this key, in order to restore a backup."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        for file in secret_files.write(options["folder"], options["host"], options["master_key"]):
            self.stdout.write(f"Wrote {file}")
        self.stdout.write("Keep a copy of PROTECTION_MASTER_KEY elsewhere: no backup opens without it.")
