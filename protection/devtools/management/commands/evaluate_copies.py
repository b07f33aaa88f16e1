import json
from argparse import ArgumentParser
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from rich.console import Console
from rich.progress import track
from rich.table import Table

from matching import engine
from matching.evaluation.copies.report import Evaluation, evaluate, read_picture, spread
from protection.runtime import commands

PAIRS_SHOWN = 10


class Command(commands.Command):
    help = "Measure how many altered copies of a folder's pictures are found, and what is matched wrongly."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folders", type=Path, nargs="+", metavar="DIR", help="Subfolders are read too.")
        parser.add_argument("--limit", type=int, default=1000, help="Watch at most this many pictures.")
        parser.add_argument("--altered", type=int, default=200, help="Alter this many of them.")
        parser.add_argument("--json", action="store_true", help="Print JSON, with every matched pair.")

    def handle(self, *args: Any, folders: list[Path], limit: int, altered: int, **options: Any) -> None:
        if min(limit, altered) < 1:
            raise CommandError("--limit and --altered must be at least 1.")
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise CommandError(f"{missing[0]} is not a folder.")
        paths = sorted({path for folder in folders for path in folder.rglob("[!.]*") if path.is_file()})
        progress = Console(stderr=True)
        result = evaluate(
            spread(paths, limit),
            partial(read_picture, engine.analyser()),
            altered,
            lambda items, title: track(items, title, console=progress),
        )
        if not result.altered:
            raise CommandError("There is no readable picture there.")
        if options["json"]:
            self.stdout.write(json.dumps(asdict(result), indent=2))
        else:
            self._show(result)

    def _show(self, result: Evaluation) -> None:
        say = self.stdout.write
        say(f"{result.pictures:,} watched, {result.altered:,} altered, {result.unreadable:,} skipped.")
        table = Table("Alteration", "Found by PDQ", "With keypoints")
        for row in result.found:
            table.add_row(row.alteration, *(f"{n / result.altered:.1%}" for n in (row.by_pdq, row.by_either)))
        console = Console()
        with console.capture() as captured:
            console.print(table)
        say(captured.get())
        for title, pairs in (
            ("Matches between folders", [pair for pair in result.pairs if not pair.same_folder]),
            ("Matches within a folder", [pair for pair in result.pairs if pair.same_folder]),
            ("Matches caused by a shared banner", result.banner_pairs),
        ):
            by_pdq = sum(pair.method == "pdq" for pair in pairs)
            say(f"{title}: {by_pdq} by PDQ, {len(pairs) - by_pdq} by keypoints")
            for pair in pairs[:PAIRS_SHOWN]:
                say(f"  {pair.first}  {pair.second}  ({pair.method})")
