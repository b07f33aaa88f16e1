import threading
from argparse import ArgumentParser
from typing import Any

from matching.search import model_status
from protection.jobs.models import Queue
from protection.runtime import commands, crawler_role, embedded, production
from protection.vault import master


class Command(commands.Command):
    help = "Production: work on some queues. Run it on any number of machines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            default="",
            metavar="A,B",
            help=f"Any of {', '.join(Queue)}. By default all; without the master key, crawl and browser.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        production.require_services()
        queues = production.chosen_queues(options["queues"].replace(",", " ").split())
        production.join()
        if master.is_available() and set(queues) & set(crawler_role.QUEUES):
            self.stderr.write(
                "This worker visits hostile sites and holds the master key. "
                "Run crawl and browser in a worker of their own, without it."
            )
        threads = production.start_workers(queues)
        self.stdout.write(f"Working on: {', '.join(queues)}")
        self.stdout.flush()
        if set(queues) - set(crawler_role.QUEUES):
            threading.Thread(target=model_status.download, args=[embedded.terminal()], daemon=True).start()
        production.watch(threads, finish_seconds=production.FINISH_SECONDS)
