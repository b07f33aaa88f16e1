"""What scanning hands to `candidates`: an item of media, and whom it matched."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from matching.models import MatchKind
from matching.review.pictures import NOT_RENDERED, Pictures
from matching.vision.copies.videos import Frame


@dataclass(frozen=True)
class ScannedFile:
    # Empty for a page that holds a term and no file.
    url: str = field(repr=False)
    content_hash: str
    # A picture is one frame.
    frames: list[Frame] = field(repr=False)
    is_video: bool = False


@dataclass(frozen=True)
class Match:
    case_id: UUID
    kind: MatchKind
    score: float
    # By its hash it is a picture that staff have already confirmed, so nobody need look at it again.
    repost: bool = False
    pictures: Pictures = NOT_RENDERED
    seconds: float | None = None
    moments: tuple[tuple[float, float], ...] = ()
    # The watched candidate or finding that it is a copy of.
    copy_of: UUID | None = None
    # As on `Candidate`.
    beside: int | None = None
    words: Sequence[str] | None = field(default=None, repr=False)
