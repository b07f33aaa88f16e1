from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "protection.portal"

    def ready(self) -> None:
        from protection.backup import nightly
        from protection.portal import frame

        frame.warnings.connect(nightly.warning)
