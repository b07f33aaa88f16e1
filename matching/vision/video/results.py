"""What the search of one piece of a video answers with. Times are seconds from the video's start."""

from dataclasses import dataclass, field
from typing import TypeAlias

from matching.vision.copies import Fingerprint
from matching.vision.results import Face, Vector

Span: TypeAlias = tuple[float, float]

# Some ten seconds of work at 720p: little to lose in a crash, and little to repeat when resuming.
PIECE_SECONDS = 120.0


@dataclass(frozen=True, eq=False)
class Track:
    """One person, wherever they appear in a piece."""

    # The best few views, best first, each measured in the pixels of its own frame.
    faces: tuple[Face, ...]
    moments: tuple[Span, ...]
    # When the best view is, and its whole frame as a JPEG: `Analyser.render` crops `faces[0]` from it.
    seconds: float
    still: bytes = field(repr=False)

    @property
    def face(self) -> Face:
        return self.faces[0]

    @property
    def vectors(self) -> list[Vector]:
        return [face.vector for face in self.faces]


@dataclass(frozen=True, eq=False)
class VideoPiece:
    format: str
    # Upright, with square pixels.
    width: int
    height: int
    # As the file states it, which some do not.
    duration: float | None
    start: float
    end: float
    tracks: tuple[Track, ...]
    # In order of time, as `copies.videos.VideoList` takes them.
    frames: tuple[tuple[float, Fingerprint], ...] = field(repr=False)
    # The start of the next piece, or None after the last.
    resume_at: float | None
    # Some of this piece could not be read.
    damaged: bool
    # The limit on length or size ended the search before the video's end.
    cut_short: bool

    @property
    def partial(self) -> bool:
        """A video is only partly searched if any of its pieces is."""
        return self.damaged or self.cut_short
