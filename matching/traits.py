"""What a picture or video is recognised by, without any model. Call these outside any transaction."""

import io
from collections.abc import Iterable
from dataclasses import dataclass

from matching.engine import analyser
from matching.vision.copies import Fingerprint, Frame, Keypoints
from matching.vision.errors import EngineError
from matching.vision.results import Analysis, Failure

# In quick motion, frames a quarter of a second apart no longer match.
HASHES_PER_SECOND = 5
# A check keeps a video's frames in order, but not their times, so they are taken to be this far apart.
FRAME_SECONDS = 0.5
# Smaller than this is an icon or a counter.
SMALLEST_SIDE = 80


@dataclass(frozen=True)
class Traits:
    fingerprints: tuple[Fingerprint, ...] = ()
    side: int = 0
    keypoints: Keypoints | None = None


def picture_traits(data: bytes) -> Traits | None:
    """None if it does not decode."""
    try:
        (result,) = analyser().analyse_images([data], keypoints=True, faces=False)
    except EngineError:
        return Traits()  # the file's digest alone can still show that it is there
    if not isinstance(result, Analysis) or result.fingerprint is None:
        return None
    return Traits((result.fingerprint,), max(result.width, result.height), result.keypoints)


def video_traits(data: bytes) -> Traits:
    """Empty if it does not decode, as the start of a long file may not. Its digest still identifies it."""
    try:
        piece = analyser().analyse_video(io.BytesIO(data), hashes_per_second=HASHES_PER_SECOND, faces=False)
    except EngineError:
        return Traits()
    return Traits() if isinstance(piece, Failure) else Traits(tuple(each for _at, each in piece.frames))


def as_frames(fingerprints: Iterable[Fingerprint]) -> list[Frame]:
    return [Frame(place * FRAME_SECONDS, each) for place, each in enumerate(fingerprints)]


def is_picture(data: bytes) -> bool:
    probe = analyser().probe(data)
    return not isinstance(probe, Failure) and bool(probe.width)
