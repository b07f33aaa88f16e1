from argparse import ArgumentParser
from typing import Any

from protection import commands
from protection.audit.chain import Actor
from protection.staff import accounts, tokens
from protection.staff.roles import Role


class Command(commands.Command):
    help = "Add a member of staff."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", action="append", required=True, choices=Role.values)
        parser.add_argument("--token", action="store_true", help="Print an API token on the last line.")

    def handle(self, *args: Any, **options: Any) -> None:
        staff = accounts.create(options["name"], map(Role, options["role"]), actor=Actor.SYSTEM)
        if options["token"]:
            self.stdout.write(tokens.issue(staff, actor=Actor.SYSTEM))
