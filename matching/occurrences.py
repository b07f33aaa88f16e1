"""How each app describes what it holds, so that one piece of code can tell what belongs together."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from uuid import UUID

from matching.digests import content_hash
from matching.vision.copies import Frame

# A long file is also known by this much of its start, so that a check need not download it every time.
HEAD_BYTES = 1 << 20


class Bond(IntEnum):
    """How firmly one thing belongs with another. A chain is as firm as its weakest link."""

    # Their hashes are close. It is sealed, and its own hashes lead no further.
    MATCH = 0
    # A search or a check recorded it as a copy, but no person did. It is sealed.
    COPY = 1
    # The same address or bytes, or a copy that staff confirmed. It may be purged.
    SAME = 2

    @classmethod
    def of(cls, certain: bool) -> "Bond":
        """Only whether it is certain is stored, because a copy's hashes are on the stop by then."""
        return cls.SAME if certain else cls.MATCH


@dataclass(frozen=True)
class Links:
    """Addresses of files, keyed digests, and ids of rows."""

    urls: Mapping[str, Bond] = field(default_factory=dict, repr=False)
    digests: Mapping[str, Bond] = field(default_factory=dict)
    rows: Mapping[UUID, Bond] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.urls or self.digests or self.rows)


@dataclass(frozen=True)
class Occurrence:
    """One picture or video, as a candidate, a finding, a watch list or the crawl knows it."""

    links: Links
    # Both are None for a file that only the crawl knows.
    row: UUID | None = None
    case_id: UUID | None = None
    frames: Sequence[Frame] = field(default=(), repr=False)
    is_video: bool = False
    # Where it is shown. Its stop does not spread to them.
    pages: Collection[str] = field(default=(), repr=False)
    # For a finding that is only a page: the spellings of its address, and the files that it shows.
    bare_page: Collection[str] = field(default=(), repr=False)
    shows: Collection[str] = field(default=(), repr=False)
    # Digests that are stopped with it, but do not lead to it: one screenshot may serve many findings.
    attachments: Collection[str] = ()
    # Staff confirmed this candidate, and whether the search had offered it as a copy.
    confirmed: bool = False
    offered_as_copy: bool = False
    # Two people approved the search that found it, or that looks for it.
    traced: bool = False


@dataclass(frozen=True)
class Shown:
    """A file on a page."""

    page_url: str = field(repr=False)
    media_url: str = field(repr=False)
    # It is some case's candidate or finding.
    held: bool = False
    # The site's pages that are known to show it, and those known to show anything.
    pages: int = 1
    site_pages: int = 1


def digests_of(data: bytes) -> dict[str, Bond]:
    parts = (data, data[:HEAD_BYTES]) if len(data) > HEAD_BYTES else (data,)
    return {content_hash(hashlib.sha256(part).hexdigest()): Bond.SAME for part in parts}
