"""Fetches one address and says what kind of answer it gave."""

import enum
import hashlib
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from urllib.parse import urlsplit

from django.utils import timezone

from cases import minors
from matching.interface import (
    HEAD_BYTES,
    BodyFormat,
    DirectVisitor,
    Extraction,
    Plan,
    Problem,
    Purpose,
    Segment,
    SegmentJoiner,
    UnreadableDocument,
    Visitor,
    entry_cookies,
    file_headers,
    is_barred,
    page_headers,
    plans,
    read_document,
    sniff,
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
_OURS = {
    "barred",
    net.FetchReason.FORBIDDEN_ADDRESS,
    net.FetchReason.FORBIDDEN_ORIGIN,
    net.FetchReason.BAD_URL,
}
_OF_STREAMS = {
    "bad_manifest",
    "encrypted_stream",
    "no_video",
    "too_complex",
    "xml_entities",
    "internal_error",
}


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
    referer: str = ""

    @property
    def body(self) -> bytes:
        return self.response.body if self.response else b""

    @property
    def digest(self) -> str:
        return _digest(self.body)

    @property
    def status(self) -> int:
        return self.response.status if self.response else 0

    @property
    def landed(self) -> str:
        """Where its redirects ended."""
        return self.response.url if self.response else self.url

    @property
    def is_media(self) -> bool:
        return self.answer in (ResponseKind.PICTURE, ResponseKind.VIDEO)

    @property
    def sent_home(self) -> bool:
        return self.response is not None and is_home(self.response.url) and not is_home(self.url)


def new_visitor() -> Visitor:
    return DirectVisitor(lambda url: bool(minors.stopped_as_typed([url])) or is_barred(url), entry_cookies())


def fetch(
    url: str,
    *,
    referer: str = "",
    known: Container[str] = (),
    visitor: Visitor | None = None,
    as_page: bool = False,
) -> Fetched:
    """Stops reading a file once its start has one of the `known` digests."""
    visitor = visitor or new_visitor()
    headers = page_headers(referer) if as_page else file_headers(url, referer)
    fetched = replace(_download(visitor, url, headers, known), referer=referer)
    if fetched.answer is ResponseKind.DOUBT or fetched.response is None:
        return fetched
    found = sniff(fetched.body)
    try:
        if fetched.answer is ResponseKind.GONE:
            # A visitor is shown the body, whatever the status.
            is_page = found is BodyFormat.HTML
            return replace(fetched, content=_content(fetched.response)) if is_page else fetched
        if found in (BodyFormat.HLS, BodyFormat.DASH):
            return _start_of_stream(visitor, fetched, fetched.response)
        if found in (BodyFormat.IMAGE, BodyFormat.VIDEO):
            return replace(
                fetched, answer=ResponseKind.PICTURE if found is BodyFormat.IMAGE else ResponseKind.VIDEO
            )
        has_words = fetched.body.strip() or "refresh" in fetched.response.headers
        if found is not BodyFormat.OTHER and fetched.whole and has_words:
            return _read(fetched, _content(fetched.response))
    except UnreadableDocument:
        pass
    return replace(fetched, answer=ResponseKind.DOUBT, doubt=Reason.UNREADABLE)


def doubt_in(content: Extraction) -> Reason | None:
    if content.wall:
        return Reason.WALL
    if content.says_away:
        return Reason.SITE_FAULT
    is_empty = content.characters < SHELL_CHARACTERS and not (
        content.media or content.links or content.frames
    )
    return Reason.SCRIPTED if content.has_scripts and is_empty else None


def _digest(body: bytes | bytearray) -> str:
    return hashlib.sha256(body[:HEAD_BYTES]).hexdigest()


def is_home(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and _HOME.fullmatch(parts.path) is not None


def _why(problem: Problem) -> Reason:
    if problem.code.startswith("http_"):
        return Reason.SITE_FAULT if problem.passing else Reason.REFUSED
    if problem.code in _OF_STREAMS:
        return Reason.UNREADABLE
    return Reason.NOT_ALLOWED if problem.code in _OURS else Reason.UNREACHABLE


def _download(visitor: Visitor, url: str, headers: dict[str, str], known: Container[str]) -> Fetched:
    try:
        with visitor.open(url, headers, LIMITS) as download:
            body, whole = _body(download, known)
    except Problem as problem:
        return Fetched(url, ResponseKind.DOUBT, _why(problem))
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


def _content(response: net.Response) -> Extraction:
    return read_document(response, response.body, Purpose.CHECK)


def _read(fetched: Fetched, content: Extraction) -> Fetched:
    doubt = doubt_in(content)
    return replace(
        fetched, answer=ResponseKind.DOUBT if doubt else ResponseKind.DOCUMENT, doubt=doubt, content=content
    )


def _start_of_stream(visitor: Visitor, manifest: Fetched, response: net.Response) -> Fetched:
    """A manifest often outlives its segments, so they decide. It is gone only if every quality is."""
    doubt, referer = None, manifest.referer
    for plan in plans(visitor, response.body, response.url, referer):
        outcomes = _samples(visitor, referer, plan.segments) if isinstance(plan, Plan) else iter([plan])
        for outcome in outcomes:
            if isinstance(outcome, bytes):
                joined = replace(response, body=outcome)
                return replace(manifest, answer=ResponseKind.VIDEO, response=joined, whole=False)
            doubt = doubt or (None if outcome.is_gone else _why(outcome))
    return replace(manifest, answer=ResponseKind.DOUBT if doubt else ResponseKind.GONE, doubt=doubt)


def _samples(visitor: Visitor, referer: str, segments: Sequence[Segment]) -> Iterator[bytes | Problem]:
    """Its start and then, in case only that is missing, its middle and end."""
    later = segments[STREAM_SEGMENTS // 3 :]
    for part in filter(None, (segments[:STREAM_SEGMENTS], [*later[len(later) // 2 :][:1], *later[-1:]])):
        body = bytearray()
        try:
            with closing(SegmentJoiner(visitor, referer, Plan(tuple(part)), LIMITS).pieces()) as pieces:
                for piece in pieces:
                    body += piece
                    if len(body) > STREAM_BYTES:
                        break
        except Problem as problem:
            yield bytes(body) or problem
        else:
            yield bytes(body)
