from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from matching import engine
from matching.evaluation.faces import display, fitting, kind_fitting, people, subjects
from matching.vision.errors import EngineError
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.models import store
from protection.runtime import commands

# With fewer, the thresholds rest on a long extrapolation.
ADVISED_PEOPLE = 200


class Command(commands.Command):
    help = "Fit the mean and thresholds to your own population: a folder with one subfolder a person."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
        parser.add_argument(
            "--output",
            type=Path,
            default=Path("calibration.json"),
            metavar="FILE",
            help="Default: %(default)s.",
        )
        parser.add_argument(
            "--share",
            type=float,
            default=0.5,
            help="The share of people to fit on; `evaluate` reports on the rest (default %(default)s).",
        )
        parser.add_argument(
            "--note", default="", help="Words to keep in the file, such as the data's credit."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        output = options["output"]
        if not 0 < options["share"] <= 1:
            raise CommandError("--share must be above 0 and at most 1.")
        if output.is_dir() or not output.parent.is_dir():
            raise CommandError("--output must name a file in a folder that exists.")
        try:
            chosen = [
                people.share_of(people.read_people(path), options["share"]) for path in options["folders"]
            ]
            with display.progress_bars() as progress:
                models = store.ensure_models(engine.vision_config(), progress)
                populations = [subjects.analyse(engine.analyser(), each, progress) for each in chosen]
                calibration = fitting.fit(populations, models.model_id, options["note"])
                trials = [kind_fitting.trials_of(engine.analyser(), each, progress) for each in populations]
            calibration = kind_fitting.fit(calibration, [trial for each in trials for trial in each])
        except (EngineError, people.UnusableFolder) as error:
            raise CommandError(str(error)) from None
        output.write_text(calibration.to_json(), encoding="utf-8")
        self._describe(calibration, output)

    def _describe(self, calibration: Calibration, output: Path) -> None:
        self.stdout.write(
            f"Fitted on {calibration.people:,} people, in {calibration.comparisons:,} comparisons."
        )
        for level in Sensitivity:
            threshold, rate = calibration.thresholds[level], calibration.false_per_million[level]
            self.stdout.write(
                f"  {level:<7}{threshold:.3f}  about {rate:g} false candidates in a million faces"
            )
        for kind in kind_fitting.RATE_FACTORS:
            if own := calibration.kinds.get(kind):
                levels = ", ".join(f"{level} {own.thresholds[level]:.3f}" for level in Sensitivity)
                self.stdout.write(f"  {kind:<8}{levels}")
            else:
                self.stdout.write(
                    f"  {kind:<8}not fitted, so compared as a clear face: too few people show it"
                )
        if calibration.people < ADVISED_PEOPLE:
            self.stdout.write(f"With fewer than {ADVISED_PEOPLE} people, these rates are rough.")
        self.stdout.write(
            f"Wrote {output}. Check it with `protection evaluate DIR --calibration {output}`. "
            "Nothing changes until an admin adopts it."
        )
