import threading
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.conf import settings

from matching.search import model_status
from protection import celery
from protection.runtime import commands, embedded
from protection.staff.administration import first_run


class Command(commands.Command):
    help = "Run the portal, its workers and the scheduler in one process. In production, the portal alone."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="Address to listen on (127.0.0.1).")
        parser.add_argument("--port", type=int, default=8000, help="Port to listen on (8000); 0 picks one.")

    def handle(self, *args: Any, **options: Any) -> None:
        with embedded.sole_server() if settings.EMBEDDED else nullcontext():
            listener = embedded.listen(options["host"], options["port"])
            address = embedded.address(listener)
            embedded.load_portal()
            if settings.EMBEDDED:
                embedded.start_workers()
            else:
                celery.start_sending()
            self.stdout.write(f"Data folder: {settings.DATA_DIR}")
            self.stdout.write(f"Portal: {address}/\nIntake form: {address}/intake/")
            if announcement := first_run.announcement(address):
                self.stdout.write(announcement)
            self.stdout.flush()
            # In the background, so that casework need not wait for a slow or absent hub.
            threading.Thread(target=model_status.download, args=[embedded.terminal()], daemon=True).start()
            embedded.serve_http(listener)
