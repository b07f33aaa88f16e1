"""What is remembered of a finding between checks. It holds no pixels, so it needs no consent to evidence."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from matching.interface import Fingerprint

# Version 1 has no fields after `cdns`.
FORMAT_VERSION = 2
# One frame a second of a ten-minute video. Of a longer one, frames are kept evenly.
MAX_FINGERPRINTS = 600
# A site that signs its addresses gives a new one at every check.
MAX_COPIES = 20


@dataclass(frozen=True)
class Memory:
    fingerprints: tuple[str, ...] = ()  # base64
    # Of the first bytes of each file that was recognised, so that an unchanged one is not decoded again.
    digests: tuple[str, ...] = ()
    side: int = 0  # the longer side of the picture in pixels, if known
    video: bool = False
    # Other addresses that served it, and those of them that were its thumbnails.
    copies: tuple[str, ...] = ()
    thumbnails: tuple[str, ...] = ()
    # Whether the source of the page, a frame or a viewer named the file. None until they were read.
    embedded: bool | None = None
    # What else the page showed then.
    neighbours: tuple[str, ...] = ()
    # What the page showed when it last showed anything, for staff to pick from.
    page_media: tuple[str, ...] = ()
    # The IP address of each host, and the CDN that its headers gave away.
    servers: Mapping[str, str] = field(default_factory=dict)
    cdns: Mapping[str, str] = field(default_factory=dict)
    # The Referer with which the file was last served.
    referer: str | None = None
    # A person has looked at the file of another name to which its address leads.
    looked_at: bool = False
    # The page's new address, and the frame or viewer that named the file.
    moved_to: str = ""
    places: tuple[str, ...] = ()
    # The sites of the page's other frames.
    other_frames: tuple[str, ...] = ()
    # Whether the browser was shown the file, if it was tried, and which sites failed it even then.
    drawn: bool | None = None
    faults: tuple[str, ...] = ()
    # For each host's home page, a `checks.site_control.outline` from while the item was up.
    homes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
        values.pop("version", None)
        return cls(**values)

    def dump(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}

    @property
    def has_hash(self) -> bool:
        return bool(self.fingerprints or self.digests)

    def opened(self) -> list[Fingerprint]:
        return [Fingerprint.from_bytes(b64decode(each)) for each in self.fingerprints]

    def knowing(self, fingerprints: Iterable[Fingerprint], digest: str = "") -> Self:
        new = [b64encode(each.to_bytes()).decode() for each in fingerprints if each.usable]
        kept = list(dict.fromkeys([*self.fingerprints, *new]))
        digests = tuple(dict.fromkeys(filter(None, [*self.digests, digest])))
        stride = len(kept) // (MAX_FINGERPRINTS + 1) + 1
        return replace(self, fingerprints=tuple(kept[::stride]), digests=digests[:MAX_COPIES])

    def with_copy(self, url: str, *, thumbnail: bool) -> Self:
        copies = tuple(dict.fromkeys([url, *self.copies]))[:MAX_COPIES]
        small = {*self.thumbnails, url} if thumbnail else set(self.thumbnails) - {url}
        return replace(self, copies=copies, thumbnails=tuple(each for each in copies if each in small))
