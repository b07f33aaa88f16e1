from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from protection.audit import checkpoints
from protection.runtime import commands, installation


class Command(commands.Command):
    help = "Check that the audit log is whole, and agrees with signed checkpoints."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--checkpoint",
            type=Path,
            nargs="+",
            action="extend",
            metavar="FILE",
            help="Also check against these.",
        )
        parser.add_argument(
            "--save", type=Path, metavar="FILE", help="If it is whole, write a checkpoint here."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        installation.require_existing()
        verdict = checkpoints.verify(options["checkpoint"] or [])
        if verdict.fault:
            raise CommandError(f"The audit log is NOT whole. {verdict.fault}")
        self.stdout.write(f"The audit log is whole: {verdict.entries} entries.")
        if options["save"]:
            options["save"].write_bytes(checkpoints.own_file().read_bytes())
            self.stdout.write(f"Keep {options['save']} somewhere other than this server.")
