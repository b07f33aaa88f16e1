"""The pieces of a stream, as its manifest lists them."""

from dataclasses import dataclass

from matching.crawl.extraction.results import UnreadableDocument
from matching.crawl.extraction.sniffing import BodyFormat, sniff
from protection.vault import hls


@dataclass(frozen=True, slots=True)
class Lock:
    """HLS's plain encryption, whose key the playlist names for every player to fetch. DRM is never opened."""

    key_url: str
    iv: bytes

    def open(self, key: bytes, segment: bytes) -> bytes:
        # A header that the playlist lists before the key is in clear.
        if sniff(segment) is BodyFormat.VIDEO:
            return segment
        try:
            return hls.decrypt(key, self.iv, segment)
        except ValueError:
            raise UnreadableDocument("encrypted_stream") from None


@dataclass(frozen=True, slots=True)
class Segment:
    url: str
    span: tuple[int, int] | None = None  # first and last byte
    lock: Lock | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    segments: tuple[Segment, ...] = ()
    whole: bool = True  # false for a live stream, or where parts were left out
    variant: str | None = None  # another playlist to read in place of this one
    other_variants: tuple[str, ...] = ()  # the next best, should that one be missing
