from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from protection.runtime import commands


class Command(commands.Command):
    help = "For developers: update and compile the Japanese catalogues, and list what is untranslated."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("apps", nargs="*", help="App labels; all of them by default.")

    def handle(self, *args: Any, **options: Any) -> None:
        from protection.devtools import translations  # needs Babel, which only the dev extra installs

        faults = []
        for label in options["apps"] or translations.APPS:
            if label not in translations.APPS:
                raise CommandError(f"The apps with a catalogue are: {', '.join(translations.APPS)}.")
            catalogue = translations.Catalogue(label)
            current = catalogue.current()
            catalogue.save(current)
            faults += [f"{label}: {fault}" for fault in translations.faults(current)]
        if faults:
            raise CommandError("\n".join(["", *faults]))
