from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class ProtectionConfig(AppConfig):
    name = "protection"

    def ready(self) -> None:
        from protection import wiring

        # Importing an app's `tasks` registers its jobs and streams with the ledger.
        autodiscover_modules("tasks")
        wiring.connect()
