from typing import Any

from django.core.management.base import CommandError

from protection.runtime import commands, doctor


class Command(commands.Command):
    help = "Check the settings, the models, the device really in use, and each service."

    def handle(self, *args: Any, **options: Any) -> None:
        faulty = []
        for finding in doctor.examine():
            self.stdout.write(f"{finding.level:<6}{finding.subject:<14}{finding.text}")
            if finding.level is doctor.Severity.FAULT:
                faulty.append(finding.subject)
        if faulty:
            raise CommandError(f"These need attention: {', '.join(faulty)}.")
