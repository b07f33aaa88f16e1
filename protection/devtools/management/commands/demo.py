import shutil
import signal
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from matching.search import model_status
from protection.devtools.demo import clients, history, opening, practice_clock
from protection.runtime import commands, embedded

DEFAULT_PORT = 8001
# Long enough to outlast any demo.
LOOKBACK_DAYS = 30


class Command(commands.Command):
    help = "Try the whole job on practice sites, in a data folder of its own."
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
        practice_clock.start(history.LENGTH)
        return super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        # So that the folder is deleted too if it is ended before the server runs.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        console = embedded.terminal()
        listener = embedded.listen("127.0.0.1", options["port"])
        own = clients.from_folder(options["photos"]) if options["photos"] else None
        people = ThreadPoolExecutor(1).submit(lambda: clients.with_copies(own or clients.drawn()))
        settings.LOOKBACK_DAYS = LOOKBACK_DAYS
        model_status.download(console)
        console.print("Playing through five weeks of casework at the practice organisation.")
        with console.status(""):
            demo = opening.prepare(people, console)
        embedded.load_portal()
        embedded.start_workers()

        address = embedded.address(listener)
        console.print("Practice only. Everything is deleted when you stop it with Ctrl+C.\n")
        console.print(f"  Portal:           {address}/")
        console.print(f"  Intake form:      {address}/intake/")
        console.print(f"  Practice gallery: {demo.gallery.origin}/")
        console.print(f"  Sign in as:       {', '.join(demo.team.members)}")
        console.print(f"  Password:         {demo.team.password}\n")
        console.print("Begin as caseworker, and follow the list on the first page.\n")
        demo.come_alive(console)
        embedded.serve_http(listener, on_stop=lambda: shutil.rmtree(settings.DATA_DIR, ignore_errors=True))
