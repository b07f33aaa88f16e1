from django.apps import AppConfig


class StaffConfig(AppConfig):
    name = "protection.staff"

    def ready(self) -> None:
        from protection.staff.signin import events  # noqa: F401 - connects its receivers
