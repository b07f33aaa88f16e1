"""What a body is, from its first bytes. Names and Content-Type headers are too often wrong."""

import enum
import re

from matching.crawl.extraction.charsets import UTF_8, decode
from matching.crawl.extraction.results import MediaKind

# Enough for an XML prologue with comments, and for several MPEG-TS packets.
SNIFF_BYTES = 4096
TS_PACKET = 188


class BodyFormat(enum.Enum):
    IMAGE = enum.auto()
    VIDEO = enum.auto()
    HLS = enum.auto()
    DASH = enum.auto()
    LISTING = enum.auto()
    HTML = enum.auto()
    TEXT = enum.auto()
    GZIP = enum.auto()
    OTHER = enum.auto()

    @property
    def kind(self) -> MediaKind | None:
        if self is BodyFormat.IMAGE:
            return MediaKind.IMAGE
        return MediaKind.VIDEO if self in (BodyFormat.VIDEO, BodyFormat.HLS, BodyFormat.DASH) else None


_IMAGE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*"
    rb"|....ftyp(?:avi[fs]|hei[cxms]|hev[cx]|m[is]f1)",
    re.S,
)
_VIDEO = re.compile(
    rb"\0...(?:ftyp|styp|moov|moof|mdat|wide|free|skip)|\x1a\x45\xdf\xa3|RIFF....AVI |FLV\x01|OggS"
    rb"|\x30\x26\xb2\x75|\0\0\x01\xba",
    re.S,
)
_ROOT = re.compile(rb"<(?:[\w.-]+:)?([A-Za-z][\w.-]*)")
_COMMENT = re.compile(rb"<!--.*?-->", re.S)
_ROOTS = {b"MPD": BodyFormat.DASH} | dict.fromkeys(
    (b"urlset", b"sitemapindex", b"rss", b"feed", b"RDF"), BodyFormat.LISTING
)


def sniff(body: bytes) -> BodyFormat:
    head = body[:SNIFF_BYTES]
    if _IMAGE.match(head):
        return BodyFormat.IMAGE
    if _VIDEO.match(head) or is_transport_stream(head) or is_transport_stream(head, 4, TS_PACKET + 4):
        return BodyFormat.VIDEO
    if head.startswith(b"\x1f\x8b"):
        return BodyFormat.GZIP
    head = decode(head, UTF_8)[0].encode().lstrip()
    if head.startswith(b"#EXTM3U"):
        return BodyFormat.HLS
    if head.startswith(b"<?xml") and b"<!ENTITY" in head:
        return BodyFormat.LISTING  # so that it is refused by name, however far down its root is
    if head.startswith(b"<"):
        root = _ROOT.search(_COMMENT.sub(b"", head))
        return _ROOTS.get(root[1], BodyFormat.HTML) if root else BodyFormat.HTML
    return BodyFormat.OTHER if b"\0" in head else BodyFormat.TEXT


def is_transport_stream(data: bytes, start: int = 0, packet: int = TS_PACKET) -> bool:
    return data[start : start + 4 * packet : packet] == b"GGGG"
