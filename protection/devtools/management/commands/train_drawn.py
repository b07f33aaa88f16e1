from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from rich.console import Console
from rich.progress import track

from matching import engine
from matching.evaluation import drawn_training
from matching.lookback import store
from matching.vision import limits
from matching.vision.errors import EngineError
from matching.vision.models.store import ensure_models
from matching.vision.results import Analysis, Vector
from matching.vision.triage import drawn
from protection.runtime import commands

# Enough files at a time to keep every analysis process busy.
BATCH = 32


class Command(commands.Command):
    help = "Train the classifier that tells drawn faces from photographed ones, and report how well it does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("photos", type=Path, help="A folder with one subfolder a person, at any depth.")
        parser.add_argument("drawings", type=Path, help="A folder with one subfolder a style.")
        parser.add_argument("--output", type=Path, metavar="DIR", help="Write here, not to the data folder.")
        parser.add_argument("--note", default="", help="Kept with the weights: say whose data this was.")

    def handle(self, *args: Any, photos: Path, drawings: Path, note: str, **options: Any) -> None:
        if missing := [folder for folder in (photos, drawings) if not folder.is_dir()]:
            raise CommandError(f"{missing[0]} is not a folder.")
        try:
            model_id = ensure_models(engine.vision_config()).model_id
            styles = self._faces(drawings)
            result = drawn_training.train(model_id, list(self._faces(photos).values()), styles, note)
        except (EngineError, drawn_training.TooFewExamples) as error:
            raise CommandError(str(error)) from None
        self.stdout.write(f"Held-out drawings caught: {result.drawings_caught}")
        self.stdout.write(f"Held-out photos lost: {result.photos_lost}")
        for style, tally in result.unseen_styles.items():
            self.stdout.write(f"Caught without ever seeing {style}: {tally}")
        path = drawn.weights_path(options["output"] or store.trained_folder(), model_id)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A running server must never read half a file.
        draft = path.with_suffix(".draft")
        draft.write_text(result.classifier.to_json())
        draft.replace(path)
        self.stdout.write(f"Wrote {path}")

    def _faces(self, folder: Path) -> dict[str, list[Vector]]:
        """The largest face of each picture, by subfolder."""
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        paths = sorted(path for path in files if path.stat().st_size <= limits.MAX_IMAGE_BYTES)
        faces = defaultdict(list)
        for start in track(range(0, len(paths), BATCH), "Reading", console=Console(stderr=True)):
            batch = paths[start : start + BATCH]
            results = engine.analyser().analyse_images([path.read_bytes() for path in batch])
            for path, result in zip(batch, results, strict=True):
                if isinstance(result, Analysis) and result.faces:
                    faces[str(path.parent.relative_to(folder))].append(result.faces[0].vector)
        found = sum(map(len, faces.values()))
        self.stdout.write(f"{folder}: a face in {found:,} of {len(paths):,} files.")
        return faces
