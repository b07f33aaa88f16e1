import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from rich.console import Console

from matching import engine
from matching.evaluation.faces import display, people, report
from matching.vision.errors import EngineError
from matching.vision.faces import calibration
from matching.vision.models import store
from protection.runtime import commands

CURVE_FORMATS = (".png", ".svg", ".pdf")


class Command(commands.Command):
    help = "Measure accuracy on a folder with one subfolder a person. It reports totals and searches nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.add_argument("--json", action="store_true", help="Print JSON instead of tables.")
        parser.add_argument(
            "--calibration",
            type=Path,
            metavar="FILE",
            help="A file from `calibrate`, in place of the shipped one.",
        )
        parser.add_argument(
            "--altered",
            type=int,
            default=report.ALTERED_PROBES,
            metavar="N",
            help="How many photos to make altered copies of (default %(default)s).",
        )
        parser.add_argument(
            "--covered",
            type=int,
            default=report.COVERED_PROBES,
            metavar="N",
            help="How many photos to draw a bar, a mosaic and a mask on (default %(default)s).",
        )
        parser.add_argument(
            "--video",
            type=int,
            default=0,
            metavar="SECONDS",
            help="Also search a video this long, made of the photos.",
        )
        parser.add_argument(
            "--curve", type=Path, metavar="FILE", help="Also draw the curve as .png, .svg or .pdf."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        curve = options["curve"]
        if min(options["altered"], options["covered"], options["video"]) < 0:
            raise CommandError("--altered, --covered and --video cannot be negative.")
        if curve and (curve.suffix.lower() not in CURVE_FORMATS or not curve.parent.is_dir()):
            raise CommandError("--curve must name a .png, .svg or .pdf file in a folder that exists.")
        try:
            everyone = people.read_people(options["folder"])
            with display.progress_bars() as progress:
                models = store.ensure_models(engine.vision_config(), progress)
                chosen = _calibration(options["calibration"], models)
                result = report.evaluate(
                    engine.analyser(),
                    chosen,
                    everyone,
                    options["altered"],
                    options["video"],
                    progress,
                    options["covered"],
                )
        except (EngineError, people.UnusableFolder, calibration.InvalidCalibration) as error:
            raise CommandError(str(error)) from None
        if options["json"]:
            self.stdout.write(json.dumps(asdict(result), indent=2))
        else:
            display.print_report(result, Console(highlight=False))
        if curve:
            display.draw_curve(result, curve)


def _calibration(path: Path | None, models: store.PreparedModels) -> calibration.Calibration:
    chosen = (
        calibration.Calibration.from_json(path.read_bytes()) if path else calibration.shipped(models.model_id)
    )
    if chosen is None:
        raise CommandError(
            f"{models.model_id} has no shipped calibration. Run `calibrate`, then pass --calibration."
        )
    if chosen.model_id != models.model_id or len(chosen.mean) != models.dimension:
        raise CommandError(
            f"That calibration is for {chosen.model_id}, but the model in use is {models.model_id}."
        )
    return chosen
