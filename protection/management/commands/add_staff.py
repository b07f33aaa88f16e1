from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from protection.audit.chain import Actor
from protection.runtime import commands
from protection.staff import tokens
from protection.staff.administration import accounts, first_run
from protection.staff.roles import Role


class Command(commands.Command):
    help = "Add a member of staff, and print the link with which they choose a password."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", action="append", required=True, choices=Role.values)
        parser.add_argument("--email", default="", help="Where their alerts go.")
        parser.add_argument("--token", action="store_true", help="Print an API token on the last line.")

    def handle(self, *args: Any, **options: Any) -> None:
        with transaction.atomic():
            roles = map(Role, options["role"])
            staff = accounts.create(options["name"], roles, actor=Actor.SYSTEM, email=options["email"])
            lines = ["Added. They choose a password at this one-time link:", first_run.link_for(staff)]
            if options["token"]:
                lines += [
                    f"API token, for {tokens.DEFAULT_DAYS} days:",
                    tokens.issue(staff, actor=Actor.SYSTEM),
                ]
        self.stdout.write("\n".join(lines))
