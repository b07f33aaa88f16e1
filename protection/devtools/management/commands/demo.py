import shutil
import threading
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from protection.devtools.demo import clients, setup
from protection.devtools.demo.practice_site import PracticeSite
from protection.runtime import commands, embedded

DEFAULT_PORT = 8001
# Long enough to outlast any demo.
LOOKBACK_DAYS = 30


class Command(commands.Command):
    help = "Try the whole job on a practice gallery, in a data folder of its own."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="Port to listen on (%(default)s).")
        parser.add_argument(
            "--photos",
            type=Path,
            metavar="DIR",
            help="Your own photos, one subfolder a person, for the gallery.",
        )

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not settings.PRACTICE:
            raise CommandError("Start the demo with `protection demo`, which keeps it away from real data.")
        return super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        console = embedded.terminal()
        listener = embedded.listen("127.0.0.1", options["port"])
        people = clients.from_folder(options["photos"]) if options["photos"] else clients.drawn()
        gallery = PracticeSite(people.posted)
        gallery.start()
        setup.confine_to(gallery.origin)
        settings.LOOKBACK_DAYS = LOOKBACK_DAYS
        team = setup.make_team()
        cases = setup.register_clients(people, team, console)
        embedded.start_workers()

        address = embedded.address(listener)
        console.print("Practice only. Everything is deleted when you stop it with Ctrl+C.\n")
        console.print(f"  Portal:           {address}/")
        console.print(f"  Intake form:      {address}/intake/")
        console.print(f"  Practice gallery: {gallery.origin}/")
        console.print(f"  Sign in as:       {', '.join(team.members)}")
        console.print(f"  Password:         {team.password}\n")
        search = people, cases, team, gallery.origin, console
        threading.Thread(target=setup.run_search, args=search, name="staging", daemon=True).start()
        embedded.serve_http(listener, on_stop=lambda: shutil.rmtree(settings.DATA_DIR, ignore_errors=True))
