"""What an analysis process can do. To add an operation, add a message and a row to `OPERATIONS`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from matching.vision import copies
from matching.vision.errors import InvalidModel
from matching.vision.images import render
from matching.vision.images.decode import decode
from matching.vision.results import Analysis, CleanPhoto, Failure, Portrait, Probe, Rejected, Variants
from matching.vision.sandbox import messages
from matching.vision.sandbox.channel import Channel
from matching.vision.triage.content import ContentModel, Rating
from matching.vision.video.request import SearchVideo
from matching.vision.video.results import VideoPiece

if TYPE_CHECKING:
    from matching.vision.faces.pipeline import FaceCrop, FacePipeline
    from matching.vision.triage.content_classifier import ContentClassifier

CLEAN_SIDE = 2000
CLEAN_QUALITY = 93
REVIEW_SIDE = 1280


@dataclass(frozen=True)
class Workbench:
    channel: Channel
    # A process that only converts or hashes pictures never loads the models or ONNX Runtime.
    loaded: "FacePipeline | None"

    @property
    def engine(self) -> "FacePipeline":
        assert self.loaded is not None
        return self.loaded


def analyse(bench: Workbench, request: messages.Analyse) -> list[Analysis | Failure]:
    if bench.loaded is None:
        return [_read(data, request.keypoints, []) for data in request.items]
    results: list[Analysis | Failure] = []
    sighted: list[tuple[list[FaceCrop], int]] = []
    waiting: list[tuple[np.ndarray, float]] = []
    for data in request.items:
        results.append(_read(data, request.keypoints, waiting))
        if sum(pixels.size // 3 for pixels, _ in waiting) > bench.engine.gathered_pixels:
            sighted += bench.engine.sight_all(waiting, closely=request.closely)
            waiting.clear()
    sighted += bench.engine.sight_all(waiting, closely=request.closely)
    faces = iter(bench.engine.embed([crop for crops, _ in sighted for crop in crops]))
    decoded = [(number, result) for number, result in enumerate(results) if isinstance(result, Analysis)]
    for (number, result), (crops, left_out) in zip(decoded, sighted, strict=True):
        results[number] = replace(
            result, faces=tuple(itertools.islice(faces, len(crops))), faces_left_out=left_out
        )
    return results


def _read(data: bytes, keypoints: bool, waiting: list[tuple[np.ndarray, float]]) -> Analysis | Failure:
    """All but the faces. A picture that decodes joins `waiting`, with its scale."""
    try:
        picture = decode(data)
    except Rejected as rejected:
        return rejected.failure
    waiting.append((picture.pixels, picture.scale))
    return Analysis(
        picture.width,
        picture.height,
        picture.format,
        moving=picture.animated,
        fingerprint=copies.fingerprint(picture.pixels),
        keypoints=copies.describe(picture.pixels) if keypoints else None,
    )


def look_again(bench: Workbench, request: messages.LookAgain) -> list[Variants]:
    picture = decode(request.data)
    return [
        bench.engine.variants(picture.pixels, np.array(landmarks) / picture.scale, covered=request.covered)
        for landmarks in request.faces
    ]


def inspect_portrait(bench: Workbench, request: messages.InspectPortrait) -> Portrait:
    from matching.vision.faces import portrait

    return portrait.inspect(bench.engine, decode(request.data))


def clean(bench: Workbench, request: messages.Clean) -> CleanPhoto:
    pixels = render.bounded(decode(request.data).pixels, CLEAN_SIDE)
    return CleanPhoto(render.jpeg(pixels, CLEAN_QUALITY), width=pixels.shape[1], height=pixels.shape[0])


def identify(bench: Workbench, request: messages.Identify) -> Probe:
    picture = decode(request.data)
    return Probe(picture.format, picture.width, picture.height, picture.animated)


def draw(bench: Workbench, request: messages.Render) -> bytes:
    picture = decode(request.data)
    if request.box:
        pixels = render.face_crop(
            picture, request.box, request.landmarks, request.max_side or render.CROP_SIDE
        )
    else:
        pixels = render.bounded(picture.pixels, request.max_side or REVIEW_SIDE)
    if request.blur:
        pixels = render.blurred(pixels)
    return render.jpeg(render.grey(pixels) if request.grey else pixels)


def rate(bench: Workbench, request: messages.Rate) -> Rating | messages.BadModel:
    try:
        classifier = _classifier(request.model)
    except InvalidModel as error:
        return messages.BadModel(str(error))
    return classifier.rate(decode(request.data).pixels)


@lru_cache(maxsize=1)
def _classifier(model: ContentModel) -> "ContentClassifier":
    from matching.vision.models.sessions import Placement
    from matching.vision.triage.content_classifier import ContentClassifier

    # Candidates are few, so the GPU's memory is left to the search.
    return ContentClassifier(model, Placement("cpu"))


# FFmpeg takes 40 MB, so only a process that is given a video imports it.
def search_video(bench: Workbench, request: SearchVideo) -> VideoPiece:
    from matching.vision.sandbox import remote_file
    from matching.vision.video import search

    with remote_file.open_source(bench.channel, request.size, request.max_bytes) as source:
        return search.search(bench.loaded, source, request)


def identify_video(bench: Workbench, request: messages.IdentifyVideo) -> Probe:
    from matching.vision.sandbox import remote_file
    from matching.vision.video import search

    with remote_file.open_source(bench.channel, request.size, request.size) as source:
        search.frame_at(source, 0)
        return Probe(source.format, *source.size, moving=True)


def still(bench: Workbench, request: messages.Still) -> bytes:
    from matching.vision.sandbox import remote_file
    from matching.vision.video import search

    with remote_file.open_source(bench.channel, request.size, request.size) as source:
        return render.jpeg(search.frame_at(source, request.seconds))


OPERATIONS: dict[type, Callable[[Workbench, Any], Any]] = {
    messages.Analyse: analyse,
    messages.LookAgain: look_again,
    messages.InspectPortrait: inspect_portrait,
    messages.Clean: clean,
    messages.Identify: identify,
    messages.Render: draw,
    messages.Rate: rate,
    SearchVideo: search_video,
    messages.IdentifyVideo: identify_video,
    messages.Still: still,
}
