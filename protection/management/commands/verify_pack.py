from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from protection.runtime import commands
from takedowns.evidence.packs import verification


class Command(commands.Command):
    help = "Checks an evidence pack's signature and every file in it. It needs no installation or network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--key", default="", help="the signing key's identifier, as the organisation gave it"
        )

    def handle(self, *args: Any, file: Path, key: str, **options: Any) -> None:
        verified = verification.verify(file)
        if key and key.strip().lower() != verified.key_id:
            raise CommandError(f"The pack was signed by another key: {verified.key_id}.")
        self.stdout.write(f"The pack is whole: {verified.files} files, signed by the key {verified.key_id}.")
        if not key:
            self.stdout.write("Confirm with the organisation that this key is theirs.")
