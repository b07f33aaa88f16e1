"""Whether a file that was served is the one that is remembered."""

import enum
from collections.abc import Callable
from functools import cached_property

from matching.interface import HashList, KeypointIndex, Traits, picture_traits, video_traits
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.models.memory import Memory

# A copy is a thumbnail when it is this small, and clearly smaller than the picture first seen.
THUMBNAIL_PIXELS = 320
THUMBNAIL_SHARE = 0.7


class Likeness(enum.Enum):
    SAME = enum.auto()
    OTHER = enum.auto()
    UNSURE = enum.auto()


def traits_of(fetched: Fetched) -> Traits | None:
    return (
        picture_traits(fetched.body) if fetched.answer is ResponseKind.PICTURE else video_traits(fetched.body)
    )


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
