"""Whether a file that was served is the one that is remembered."""

import enum
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from matching.engine import analyser
from matching.stops import gate, hashes
from matching.stops.occurrences import Bond, Links, Occurrence, digests_of
from matching.vision.copies import Fingerprint, Frame, HashList, KeypointIndex, Keypoints
from matching.vision.errors import EngineError
from matching.vision.results import Analysis, Failure
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.models.memory import Memory

# A copy is a thumbnail when it is this small, and clearly smaller than the picture first seen.
THUMBNAIL_PIXELS = 320
THUMBNAIL_SHARE = 0.7
# In quick motion, frames a quarter of a second apart no longer match.
HASHES_PER_SECOND = 5
# A check keeps a video's frames in order, but not their times, so they are taken to be this far apart.
FRAME_SECONDS = 0.5


class Likeness(enum.Enum):
    SAME = enum.auto()
    OTHER = enum.auto()
    UNSURE = enum.auto()


@dataclass(frozen=True)
class Traits:
    fingerprints: tuple[Fingerprint, ...] = ()
    side: int = 0
    keypoints: Keypoints | None = None


def picture_traits(data: bytes) -> Traits | None:
    """None if it does not decode."""
    try:
        (result,) = analyser().analyse_images([data], keypoints=True)
    except EngineError:
        return Traits()  # the file's digest alone can still show that it is there
    if not isinstance(result, Analysis) or result.fingerprint is None:
        return None
    return Traits((result.fingerprint,), max(result.width, result.height), result.keypoints)


def _video_traits(data: bytes) -> Traits:
    """Empty if it does not decode, as the start of a long file may not. Its digest still identifies it."""
    try:
        piece = analyser().analyse_video(io.BytesIO(data), hashes_per_second=HASHES_PER_SECOND)
    except EngineError:
        return Traits()
    return Traits() if isinstance(piece, Failure) else Traits(tuple(each for _at, each in piece.frames))


def traits_of(fetched: Fetched) -> Traits | None:
    return (
        picture_traits(fetched.body)
        if fetched.answer is ResponseKind.PICTURE
        else _video_traits(fetched.body)
    )


def as_frames(fingerprints: Iterable[Fingerprint]) -> list[Frame]:
    return [Frame(place * FRAME_SECONDS, each) for place, each in enumerate(fingerprints)]


def is_stopped(case_id: UUID, data: bytes, *, is_video: bool = False, url: str = "") -> bool:
    """Whether these bytes are part of an item that may show a minor. If so, `url` is now stopped too.

    Call it outside any transaction.
    """
    if not hashes.stopped():
        return False
    traits = _video_traits(data) if is_video else picture_traits(data)
    links = Links({url: Bond.SAME} if url else {}, digests_of(data))
    frames = as_frames(traits.fingerprints if traits else ())
    return gate.catch(Occurrence(links, case_id=case_id, frames=frames, is_video=is_video))


class Comparer:
    """`original` gives the picture itself if it is at hand, which also finds cropped and stamped copies."""

    def __init__(self, memory: Memory, original: Callable[[], bytes | None]) -> None:
        self._memory, self._original = memory, original

    @cached_property
    def _hashes(self) -> HashList[int]:
        return HashList(enumerate(self._memory.opened()))

    @cached_property
    def _details(self) -> KeypointIndex[int] | None:
        traits = picture_traits(data) if (data := self._original()) else None
        return KeypointIndex([(0, traits.keypoints)]) if traits and traits.keypoints else None

    def compare(self, fetched: Fetched) -> tuple[Likeness, Traits]:
        if fetched.digest in self._memory.digests:
            return Likeness.SAME, Traits()
        traits = traits_of(fetched)
        if traits is None or not traits.fingerprints:
            return Likeness.UNSURE, Traits()
        if any(self._hashes.search(each) for each in traits.fingerprints):
            return Likeness.SAME, traits
        if traits.keypoints and self._details and self._details.search(traits.keypoints):
            return Likeness.SAME, traits
        # A picture too plain to have a hash cannot be told from its own re-encoding.
        return Likeness.OTHER if self._memory.fingerprints else Likeness.UNSURE, traits

    def is_thumbnail(self, fetched: Fetched, traits: Traits) -> bool:
        memory = self._memory
        if memory.video:
            return fetched.answer is ResponseKind.PICTURE
        if not traits.side:
            return fetched.url in memory.thumbnails
        return traits.side <= min(THUMBNAIL_PIXELS, THUMBNAIL_SHARE * (memory.side or THUMBNAIL_PIXELS))
