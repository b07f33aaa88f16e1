"""What an analysis process can do. To add an operation, add a message and a row to `OPERATIONS`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from matching.vision import copies, render
from matching.vision.decode import decode
from matching.vision.formats import Kind, sniff
from matching.vision.results import Analysis, CleanPhoto, Failure, Portrait, Probe, Rejected
from matching.vision.sandbox import messages
from matching.vision.sandbox.channel import Channel

if TYPE_CHECKING:
    from matching.vision.engine import Engine, Sighting

CLEAN_SIDE = 2000
CLEAN_QUALITY = 93
REVIEW_SIDE = 1280


@dataclass(frozen=True)
class Workbench:
    channel: Channel
    # A process that only converts pictures never loads the models or ONNX Runtime.
    loaded: "Engine | None"

    @property
    def engine(self) -> "Engine":
        assert self.loaded is not None
        return self.loaded


def analyse(bench: Workbench, request: messages.Analyse) -> list[Analysis | Failure]:
    looks = [_look(bench, data, request.keypoints) for data in request.items]
    faces = iter(bench.engine.embed([sighting for _, sightings in looks for sighting in sightings]))
    return [
        replace(result, faces=tuple(itertools.islice(faces, len(sightings))))
        if isinstance(result, Analysis)
        else result
        for result, sightings in looks
    ]


def _look(bench: Workbench, data: bytes, keypoints: bool) -> "tuple[Analysis | Failure, list[Sighting]]":
    try:
        picture = decode(data)
    except Rejected as rejected:
        return rejected.failure, []
    sightings, left_out = bench.engine.sight(picture.pixels, picture.scale)
    analysis = Analysis(
        picture.width,
        picture.height,
        picture.format,
        moving=picture.animated,
        faces_left_out=left_out,
        fingerprint=copies.fingerprint(picture.pixels),
        keypoints=copies.describe(picture.pixels) if keypoints else None,
    )
    return analysis, sightings


def inspect_portrait(bench: Workbench, request: messages.InspectPortrait) -> Portrait:
    from matching.vision import portrait

    return portrait.inspect(bench.engine, decode(request.data))


def clean(bench: Workbench, request: messages.Clean) -> CleanPhoto:
    pixels = render.bounded(decode(request.data).pixels, CLEAN_SIDE)
    return CleanPhoto(render.jpeg(pixels, CLEAN_QUALITY), width=pixels.shape[1], height=pixels.shape[0])


def identify(bench: Workbench, request: messages.Identify) -> Probe:
    if (found := sniff(request.data)) and found.kind is Kind.VIDEO:
        return Probe(found.name, 0, 0, moving=True)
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


OPERATIONS: dict[type, Callable[[Workbench, Any], Any]] = {
    messages.Analyse: analyse,
    messages.InspectPortrait: inspect_portrait,
    messages.Clean: clean,
    messages.Identify: identify,
    messages.Render: draw,
}
