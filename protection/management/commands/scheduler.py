from typing import Any

from protection.runtime import commands, installation, production


class Command(commands.Command):
    help = "Production: send due work to the workers. A second one does no harm."

    def handle(self, *args: Any, **options: Any) -> None:
        production.require_services()
        installation.prepare()
        beat = production.start_scheduler()
        self.stdout.write("Scheduling.")
        self.stdout.flush()
        production.watch([beat])
