from argparse import ArgumentParser
from typing import Any

from protection.audit.chain import Actor
from protection.runtime import commands
from protection.staff.administration import accounts, first_run


class Command(commands.Command):
    help = "Remove an account's password, second factors and tokens, and print a new link."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        staff = accounts.named(options["name"])
        accounts.reset(staff, actor=Actor.SYSTEM)
        self.stdout.write(
            f"Reset. They choose a password at this one-time link:\n{first_run.link_for(staff)}"
        )
