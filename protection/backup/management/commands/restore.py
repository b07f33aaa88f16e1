from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from protection.backup import progress, restoring
from protection.runtime import commands


class Command(commands.Command):
    help = "Restore a backup into an empty data folder or database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--master-key", type=Path, metavar="FILE", help="Your copy of the master key.")
        parser.add_argument("--erasures", type=Path, metavar="FILE", help="The newest erasures.txt.")
        parser.add_argument(
            "--without-erasures", action="store_true", help="Go on without it. Erased cases may come back."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        with progress.shown("Checking and restoring") as advance:
            done = restoring.restore(
                options["file"],
                key_file=options["master_key"],
                erasure_file=options["erasures"],
                without_erasures=options["without_erasures"],
                progress=advance,
            )
        self.stdout.write(f"Restored the state of {done.made_at}. Cases erased again: {done.erased_again}.")
        self.stdout.write(f"Withdrawals of consent repeated: {done.withdrawn_again}.")
        for kind, count in sorted(done.repeated.items()):
            self.stdout.write(f"Later changes repeated, of the kind {kind}: {count}.")
        if options["without_erasures"]:
            self.stdout.write(
                "Cases erased, consents withdrawn, items stopped and access removed since then may be back. "
                "Repeat those."
            )
        if done.locked_out:
            names = ", ".join(done.locked_out)
            self.stdout.write(f"These accounts have no password: {names}. Run `protection reset_staff NAME`.")
        if done.audit.fault:
            raise CommandError(f"The audit log in the backup is NOT whole. {done.audit.fault}")
        self.stdout.write(f"The audit log is whole: {done.audit.entries} entries.")
