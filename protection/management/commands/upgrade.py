from typing import Any

from django.db import connection

from protection.runtime import commands, crawler_role


class Command(commands.Command):
    help = "Make or update the tables, the buckets and the crawl workers' database role."
    needs_installation = True

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write("The tables are up to date.")
        if connection.vendor == "postgresql":
            self.stdout.write(
                f"Crawl and browser workers connect as {crawler_role.name()}."
                if crawler_role.exists()
                else "To make a limited role for crawl and browser workers, set PROTECTION_CRAWLER_PASSWORD."
            )
