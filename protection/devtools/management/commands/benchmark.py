import json
import platform
from argparse import ArgumentParser
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from django.core.management.base import CommandError
from rich.console import Console
from rich.table import Table

from matching.vision.models.store import ModelsMissing
from protection.devtools import benchmarks
from protection.devtools.benchmarks.harness import comparison
from protection.runtime import commands


class Command(commands.Command):
    help = "Measure speed and memory beside a baseline, in one run."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        names = list(benchmarks.available())
        parser.add_argument("--json", action="store_true", help="Print JSON instead of a table.")
        parser.add_argument("--only", action="append", choices=names, help="Run just this one; may repeat.")
        parser.add_argument("--photos", type=Path, metavar="DIR", help="Use these photos, not drawn people.")
        parser.add_argument("--full", action="store_true", help="Use the large sizes, which take longer.")
        parser.add_argument(
            "--against",
            type=Path,
            metavar="DIR",
            help="Compare `pipeline`, `growth` and `pages` with this earlier checkout.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["photos"] and not options["photos"].is_dir():
            raise CommandError(f"{options['photos']} is not a folder.")
        progress = Console(stderr=True, markup=False, highlight=False)
        chosen = comparison.Options(
            options["photos"], options["full"], lambda text: progress.print(f"  {text}"), options["against"]
        )
        modules = benchmarks.available()
        rows: list[comparison.Comparison] = []
        skipped = {}
        for name in options["only"] or modules:
            progress.print(f"Running {name}")
            try:
                rows += import_module(modules[name]).run(chosen)
            except (comparison.CannotRun, ModelsMissing) as reason:
                skipped[name] = str(reason)
                progress.print(f"  Skipped: {reason}")
        if not rows:
            raise CommandError("No benchmark could run.")
        machine = f"{platform.platform()}, {psutil.cpu_count()} cores"
        if options["json"]:
            results = [asdict(row) | {"ratio": row.ratio} for row in rows]
            self.stdout.write(
                json.dumps({"machine": machine, "results": results, "skipped": skipped}, indent=2)
            )
            return
        table = Table("What", "Measured", "Baseline", "Ratio", "Note", caption=machine)
        for row in rows:
            ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
            baseline = f"{row.baseline:,.4g} ({row.baseline_name})"
            table.add_row(row.name, f"{row.measured:,.4g} {row.unit}", baseline, ratio, row.note)
        Console(markup=False).print(table)
