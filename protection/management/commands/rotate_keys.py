from typing import Any

from django.conf import settings

from protection.audit import chain as audit
from protection.runtime import commands, installation
from protection.vault import rotation


class Command(commands.Command):
    help = "Replace the master key. Safe to interrupt, and to run while the server does."

    def handle(self, *args: Any, **options: Any) -> None:
        installation.require_existing()
        done = rotation.rotate()
        audit.record("keys.rotated", actor=audit.Actor.SYSTEM, keys=done.rewrapped)
        self.stdout.write(f"{done.rewrapped} keys are now wrapped by the new master key.")
        if done.retired_file:
            self.stdout.write(f"Copy the new key, {settings.MASTER_KEY_FILE}, to a safe place.")
            self.stdout.write(f"Move the old one, {done.retired_file}, off this machine.")
        else:
            self.stdout.write("Now remove the old key from the setting on every machine.")
        self.stdout.write("Backups made before now open only with the old key. Make a new backup.")
