"""Compares pictures and videos by PDQ, in any pairing, and knows every stopped item's hashes."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from uuid import UUID

import numpy as np

from matching.models import Search, StoppedFile
from matching.occurrences import Occurrence
from matching.vision.copies import Frame, HashList, VideoList, frames_from_bytes

Owner = TypeVar("Owner", bound=Hashable)


class Hashes(Generic[Owner]):
    def __init__(self, entries: Iterable[tuple[Owner, Sequence[Frame], bool]]) -> None:
        usable = [entry for entry in entries if any(frame.fingerprint.usable for frame in entry[1])]
        self._pictures = HashList(
            (owner, frames[0].fingerprint) for owner, frames, video in usable if not video
        )
        self._videos = VideoList((owner, frames) for owner, frames, video in usable if video)

    def near(self, hashes: np.ndarray) -> np.ndarray:
        """Which of very many hashes are close to any here. `like` finds nothing in a file with none."""
        return self._pictures.near(hashes) | self._videos.near(hashes)

    def like(self, frames: Sequence[Frame], is_video: bool) -> set[Owner]:
        """A picture is also like a video that it is a frame of, and the other way round."""
        found = {hit.owner for frame in frames for hit in self._pictures.search(frame.fingerprint)}
        if not frames or not len(self._videos):
            return found
        hits = self._videos.search(frames) if is_video else self._videos.search_still(frames[0].fingerprint)
        return found | {hit.owner for hit in hits}


@dataclass(frozen=True)
class Stopped:
    """The digests and hashes of all stopped items."""

    revision: UUID
    digests: dict[str, set[UUID]]
    hashes: Hashes[UUID]

    def __bool__(self) -> bool:
        return bool(self.digests)

    def items_like(self, occurrence: Occurrence) -> set[UUID]:
        same = (self.digests.get(digest, ()) for digest in occurrence.links.digests)
        return self.hashes.like(occurrence.frames, occurrence.is_video).union(*same)


def _load(revision: UUID) -> Stopped:
    rows = list(StoppedFile.objects.all())
    digests: dict[str, set[UUID]] = defaultdict(set)
    for row in rows:
        digests[row.digest].add(row.item)
    hashes = Hashes((row.item, frames_from_bytes(row.frames), row.is_video) for row in rows if row.frames)
    return Stopped(revision, dict(digests), hashes)


_lock = threading.Lock()
_held: Stopped | None = None


def stopped() -> Stopped:
    """Held in memory until the search's revision changes, as it does with every `StoppedFile`."""
    global _held
    revision = Search.current().revision
    with _lock:
        if _held is None or _held.revision != revision:
            _held = _load(revision)
        return _held
