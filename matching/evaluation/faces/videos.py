"""Searches a video made of the photos: a new stranger every second, and some clients for a second each."""

import io
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from matching.evaluation import filming
from matching.evaluation.faces.alterations import shot_of
from matching.evaluation.faces.people import UnusableFolder
from matching.evaluation.faces.subjects import AnalysedPhoto, Progress
from matching.evaluation.faces.trial import FaceTrial, Share
from matching.vision.analyser import Analyser
from matching.vision.results import Failure
from matching.vision.video.appearances import clients_in

SIZE, RATE, FACE_SIZE = (480, 270), 10, 90


@dataclass(frozen=True)
class VideoReport:
    seconds: int
    strangers: int
    # Of the clients who appear, each once and at a random roll. One of them is in the last second.
    found: Share
    # Of the clients who do not appear.
    false_candidates: Share
    # The same if every embedded view were compared alone, at the threshold for pictures.
    false_by_view: Share


def try_video(analyser: Analyser, trial: FaceTrial, seconds: int, progress: Progress) -> VideoReport:
    chance = random.Random(0)
    probes = {probe.client: probe.photo for probe in trial.frontal}
    shown = list(probes)[::2][: max(1, seconds // 4)]
    firsts = [subject.photos[0] for n, subject in enumerate(trial.subjects) if n not in probes]
    # A face in the background has no label, and may really be a client's.
    others = [photo for photo in firsts if not photo.bystanders]
    if not shown or not others:
        raise UnusableFolder("The video needs both clients and people with too few photos to be clients.")
    cast = [(others[n % len(others)], 0.0) for n in range(seconds - len(shown))]
    for position, client in enumerate(shown):
        cast.insert(
            chance.randrange(len(cast)) if position else len(cast), (probes[client], chance.uniform(0, 360))
        )
    video = filming.film(_frames(analyser, cast, progress), RATE)

    matched, by_view = set[int](), set[int]()
    for piece in analyser.video_pieces(io.BytesIO(video)):
        if isinstance(piece, Failure):
            raise UnusableFolder(f"The video could not be searched: {piece.detail}")
        matched |= {appearance.owner for appearance in clients_in(piece, trial.gallery)}
        by_view |= {
            hit.owner for hit in trial.gallery.match([v for track in piece.tracks for v in track.vectors])
        }
        progress("Searching the video", round(piece.end), seconds)
    absent = probes.keys() - shown
    return VideoReport(
        seconds=seconds,
        strangers=min(len(others), seconds - len(shown)),
        found=Share(len(matched.intersection(shown)), len(shown)),
        false_candidates=Share(len(matched & absent), len(absent)),
        false_by_view=Share(len(by_view & absent), len(absent)),
    )


def _frames(
    analyser: Analyser, cast: Sequence[tuple[AnalysedPhoto, float]], progress: Progress
) -> Iterator[np.ndarray]:
    for second, (photo, roll) in enumerate(cast):
        shot = shot_of(analyser, photo)
        for frame in range(RATE):
            if shot is None:
                yield np.zeros((*SIZE[::-1], 3), np.uint8)
            else:
                yield filming.hand_held(
                    shot.pixels, SIZE, second + frame / RATE, zoom=FACE_SIZE / shot.size, roll=roll
                )
        progress("Making the video", second + 1, len(cast))
