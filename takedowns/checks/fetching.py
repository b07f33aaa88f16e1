"""Fetches one address and says what kind of answer it gave."""

import enum
import hashlib
import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from urllib.parse import urlsplit

from django.utils import timezone

from cases import minors
from matching.interface import (
    HEAD_BYTES,
    THIN_CHARACTERS,
    BodyFormat,
    Extraction,
    UnreadableDocument,
    decode,
    extract,
    parse_html,
    plan_dash,
    plan_hls,
    sniff,
    wall_in,
)
from protection import net
from takedowns.models import Reason

# Twice the largest picture that is decoded. Of a longer video, this much is compared and kept.
LIMITS = net.Limits(max_bytes=64 << 20, seconds=120, patience=15)
STREAM_BYTES = 16 << 20
STREAM_SEGMENTS = 12
# A page with scripts and less text than this is an empty shell, or a challenge that we do not know.
SHELL_CHARACTERS = 40

_HOME = re.compile(r"(?:/[a-z]{2})?(?:/(?:index|home|top)(?:\.\w+)?)?/?", re.I)
# Words never show that something is gone. They only ever make a check more careful.
_AWAY = re.compile(
    r"maintenance|temporarily unavailable|try again later|too many requests|rate.?limit|bandwidth"
    r"|database (?:connection|error)|enable javascript|attention required|ddos|hotlink"
    r"|メンテナンス|混み合|アクセスが集中|時間をおいて",
    re.I,
)
_OURS = {net.FetchReason.FORBIDDEN_ADDRESS, net.FetchReason.FORBIDDEN_ORIGIN, net.FetchReason.BAD_URL}


class ResponseKind(enum.Enum):
    GONE = enum.auto()  # 404 or 410
    DOUBT = enum.auto()  # says nothing about the content
    DOCUMENT = enum.auto()
    PICTURE = enum.auto()
    VIDEO = enum.auto()


@dataclass(frozen=True)
class Fetched:
    url: str
    answer: ResponseKind
    doubt: Reason | None = None
    response: net.Response | None = None
    whole: bool = True
    content: Extraction = field(default_factory=Extraction)
    at: datetime = field(default_factory=timezone.now)

    @property
    def body(self) -> bytes:
        return self.response.body if self.response else b""

    @property
    def digest(self) -> str:
        return _digest(self.body)

    @property
    def is_media(self) -> bool:
        return self.answer in (ResponseKind.PICTURE, ResponseKind.VIDEO)

    @property
    def sent_home(self) -> bool:
        return self.response is not None and _is_home(self.response.url) and not _is_home(self.url)


def fetch(url: str, *, referer: str = "", known: Container[str] = ()) -> Fetched:
    """Stops reading a file once its start has one of the `known` digests."""
    fetched = _download(url, {"Referer": referer} if referer else {}, known)
    if fetched.answer is not ResponseKind.DOCUMENT or fetched.response is None:
        return fetched
    found = sniff(fetched.body)
    try:
        if found in (BodyFormat.HLS, BodyFormat.DASH):
            return _start_of_stream(fetched, found, referer or url)
        if found in (BodyFormat.IMAGE, BodyFormat.VIDEO):
            return replace(
                fetched, answer=ResponseKind.PICTURE if found is BodyFormat.IMAGE else ResponseKind.VIDEO
            )
        if found is not BodyFormat.OTHER and fetched.whole and fetched.body.strip():
            return _read(fetched, fetched.response)
    except UnreadableDocument:
        pass
    return replace(fetched, answer=ResponseKind.DOUBT, doubt=Reason.UNREADABLE)


def _digest(body: bytes | bytearray) -> str:
    return hashlib.sha256(body[:HEAD_BYTES]).hexdigest()


def _is_home(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and _HOME.fullmatch(parts.path) is not None


def _may_fetch(url: str) -> bool:
    return not minors.stopped_as_typed([url])


def _download(url: str, headers: dict[str, str], known: Container[str] = ()) -> Fetched:
    if not _may_fetch(url):
        return Fetched(url, ResponseKind.DOUBT, Reason.NOT_ALLOWED)
    try:
        with net.client().stream(url, headers=headers, limits=LIMITS, follow=_may_fetch) as download:
            body, whole = _body(download, known)
    except net.FetchError as error:
        return Fetched(
            url, ResponseKind.DOUBT, Reason.NOT_ALLOWED if error.reason in _OURS else Reason.UNREACHABLE
        )
    status = download.status
    response = net.Response(
        download.url, status, download.headers, download.address, download.redirects, body
    )
    if "cf-mitigated" in download.headers:
        return Fetched(url, ResponseKind.DOUBT, Reason.WALL, response)
    if status in (404, 410):
        return Fetched(url, ResponseKind.GONE, None, response)
    if status in (200, 206):
        return Fetched(url, ResponseKind.DOCUMENT, None, response, whole)
    return Fetched(
        url, ResponseKind.DOUBT, Reason.SITE_FAULT if download.passing else Reason.REFUSED, response
    )


def _body(download: net.Download, known: Container[str]) -> tuple[bytes, bool]:
    body = bytearray()
    try:
        for chunk in download.chunks():
            body += chunk
            if len(body) - len(chunk) <= HEAD_BYTES < len(body) and _digest(body) in known:
                return bytes(body), False
    except net.FetchError:
        if len(body) <= HEAD_BYTES:
            raise
        return bytes(body), False
    return bytes(body), True


def _read(fetched: Fetched, response: net.Response) -> Fetched:
    content = extract(response.body, response.content_type, response.url)
    tree = parse_html(decode(response.body, response.content_type, response.url)[0])
    # Unlike the crawler, a check also suspects a page that has a picture: it may be the puzzle.
    wall = wall_in(tree, response.url, len(content.links))
    tree.strip_tags(["script", "style"])
    text = " ".join(tree.text(separator=" ").split())
    doubt = None
    if wall:
        doubt = Reason.WALL
    elif len(text) <= THIN_CHARACTERS and _AWAY.search(text):
        doubt = Reason.SITE_FAULT
    elif content.has_scripts and len(text) < SHELL_CHARACTERS and not content.media and not content.links:
        doubt = Reason.SCRIPTED
    return replace(
        fetched, answer=ResponseKind.DOUBT if doubt else ResponseKind.DOCUMENT, doubt=doubt, content=content
    )


def _start_of_stream(manifest: Fetched, found: BodyFormat, referer: str) -> Fetched:
    """A manifest often outlives its segments, so they decide."""
    assert manifest.response is not None
    headers = {"Referer": referer}
    read = plan_hls if found is BodyFormat.HLS else plan_dash
    plan = read(manifest.body, manifest.response.url)
    if plan.variant:
        variant = _download(plan.variant, headers)
        if variant.answer is not ResponseKind.DOCUMENT or variant.response is None:
            raise UnreadableDocument("bad_manifest")  # another variant may still play
        plan = read(variant.body, variant.response.url)
    body, key_at = b"", cache(partial(_download, headers=headers))
    for segment in plan.segments[:STREAM_SEGMENTS]:
        span = {"Range": "bytes={}-{}".format(*segment.span)} if segment.span else {}
        piece = _download(segment.url, headers | span)
        if piece.answer is ResponseKind.DOUBT and not body:
            return replace(piece, url=manifest.url)
        if piece.answer is ResponseKind.DOCUMENT:
            # Segments that outlive their key are not gone, so a key that fails leaves the stream in doubt.
            lock = segment.lock
            body += lock.open(key_at(lock.key_url).body, piece.body) if lock else piece.body
        if len(body) > STREAM_BYTES:
            break
    if not plan.segments:
        raise UnreadableDocument("bad_manifest")
    if not body:
        return replace(manifest, answer=ResponseKind.GONE)
    return replace(
        manifest, answer=ResponseKind.VIDEO, response=replace(manifest.response, body=body), whole=False
    )
