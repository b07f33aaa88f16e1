"""What the extra work for hard faces costs: mirror images near a client, and closer turned searches."""

from collections import defaultdict
from dataclasses import replace
from itertools import cycle, islice

from matching import engine
from matching.vision.analyser import Analyser
from matching.vision.faces import calibration, references
from matching.vision.faces.gallery import NEAR_MISS, Gallery
from matching.vision.faces.kinds.classifier import FaceKind
from matching.vision.faces.references import Enrolled
from matching.vision.images import render
from matching.vision.models import store
from matching.vision.results import Analysis, Face
from matching.vision.second_look import with_second_looks
from protection.devtools.benchmarks.harness.comparison import CannotRun, Comparison, Options
from protection.devtools.benchmarks.harness.face_search import CLIENTS, clock_for
from protection.devtools.benchmarks.harness.web_photos import WebPhotos

PHOTOS, FULL_PHOTOS = 96, 320
# A batch of the scan.
TURN = 32


def _nearly_missed(faces: list[Face], fitted: calibration.Calibration) -> Gallery[int]:
    """The worst case: every turned or covered face only just misses some client."""
    hard = [face for face in faces if fitted.kind_of(face) is not FaceKind.CLEAR]
    photos = list(islice(cycle(hard or faces), CLIENTS))
    entries = [references.entry_for(n, [Enrolled.of(face, None)], fitted, 0) for n, face in enumerate(photos)]
    own = Gallery(fitted, entries).face_scores(photos).diagonal().tolist()
    return Gallery(
        fitted,
        [replace(each, threshold=score + NEAR_MISS / 2) for each, score in zip(entries, own, strict=True)],
    )


def run(options: Options) -> list[Comparison]:
    config = engine.vision_config()
    if (fitted := calibration.shipped(store.ensure_models(config).model_id)) is None:
        raise CannotRun("It needs the default face models.")
    seconds, looks = defaultdict[str, float](float), 0
    with Analyser(config, 1) as analyser:
        photos = islice(WebPhotos(analyser, options.photos), FULL_PHOTOS if options.full else PHOTOS)
        files, clock = [render.jpeg(pixels, 85) for pixels in photos], clock_for(analyser)
        found = [each for each in analyser.analyse_images(files) if isinstance(each, Analysis)]
        gallery = _nearly_missed([face for each in found for face in each.faces], fitted)
        for turn in (files[start : start + TURN] for start in range(0, len(files), TURN)):
            began = clock()
            results = analyser.analyse_images(turn)
            analysed = clock()
            results = with_second_looks(analyser, turn, results, gallery, hurried=True)
            looked = clock()
            analyser.analyse_images(turn, closely=True)
            seconds["plain"] += analysed - began
            seconds["mirrors"] += looked - began
            seconds["closely"] += clock() - looked
            faces = [face for each in results if isinstance(each, Analysis) for face in each.faces]
            looks += sum(face.mirrored is not None for face in faces)
    rates = {name: len(files) / spent for name, spent in seconds.items()}
    faceless = sum(not each.faces for each in found)
    return [
        Comparison(
            "Web photos with second looks, during a backlog",
            "photos/s",
            rates["mirrors"],
            rates["plain"],
            "without",
            f"{looks} looks in {len(files)} photos; every turned or covered face nearly matches",
        ),
        Comparison(
            "Web photos with closer searches, while there is no backlog",
            "photos/s",
            rates["closely"],
            rates["plain"],
            "without",
            f"{faceless} of {len(files)} photos gave no face",
        ),
    ]
