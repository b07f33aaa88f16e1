"""Answers the browser's requests through our own client, and notes the media among them."""

import base64
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from matching.crawl.extraction import Found, MediaKind, normalise, sniff
from matching.crawl.extraction.normalisation import is_useless, kind_by_name
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.politeness import PAGE_LIMITS, Fetcher
from matching.crawl.fetching.results import Problem
from protection import net

# For one page. Pictures are not among them: they are only noted here, and fetched by the first tier.
MAX_REQUESTS = 200
MAX_BYTES = 64 << 20
MAX_NOTED = 10_000
# A site's scripts are the same on every page, and each request to it costs a turn.
CACHE_BYTES = 32 << 20
CACHE_SECONDS = 600
# Pages wait for a picture to load before they ask for the next.
ONE_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")
FETCHED = frozenset({"document", "script", "stylesheet", "xhr", "fetch"})
_NOT_SENT = ("host", "user-agent", "accept-encoding", "content-length", "connection", "sec-", "if-")
_NOT_RETURNED = frozenset({"content-encoding", "content-length", "transfer-encoding", "connection"})


@dataclass(frozen=True)
class BrowserResponse:
    status: int
    headers: dict[str, str]
    body: bytes
    at: float


_cache: dict[str, BrowserResponse] = {}


class Traffic:
    def __init__(self, fetcher: Fetcher, deadline: float) -> None:
        self._fetcher, self._deadline = fetcher, deadline
        self.media: dict[str, Found] = {}
        self.links: dict[str, None] = {}
        self.document: BrowserResponse | None = None
        self.failure: Problem | Postponed | None = None
        self._requests = 0

    @property
    def activity(self) -> int:
        return self._requests + len(self.media)

    def handle(self, route: Any) -> None:
        request = route.request
        url, kind = normalise(request.url), request.resource_type
        is_top = kind == "document" and _is_window(request)
        if url is None:
            route.abort()
        elif kind == "image":
            self._note(url, MediaKind.IMAGE)
            route.fulfill(body=ONE_PIXEL, content_type="image/gif")
        elif named := (kind_by_name(url) if kind != "script" and not is_top else None):
            self._note(url, named)
            route.abort()
        elif kind == "media":
            self._note(url, MediaKind.VIDEO)
            route.abort()
        elif is_top and self.document:
            # Where a script wants to go is a link like any other. A 204 leaves the page as it is.
            self.links[normalise(url, page=True) or url] = None
            route.fulfill(status=204)
        elif kind in FETCHED and (answer := self._answer(request, url, is_top)):
            route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
        else:
            route.abort()

    def _note(self, url: str, kind: MediaKind) -> None:
        if len(self.media) < MAX_NOTED and not is_useless(url):
            self.media.setdefault(url, Found(url, kind))

    def _answer(self, request: Any, url: str, is_top: bool) -> BrowserResponse | None:
        cacheable = request.resource_type in ("script", "stylesheet")
        if cacheable and url in _cache and time.monotonic() - _cache[url].at < CACHE_SECONDS:
            return _cache[url]
        # Galleries load more by POST, but nothing is ever submitted, or sent to another site.
        own_query = request.resource_type in ("xhr", "fetch") and self._fetcher.source.scope.on_site(url)
        spent = self._requests >= MAX_REQUESTS or self._fetcher.outcome.received > MAX_BYTES
        if request.method not in ("GET", "POST" if own_query else "GET") or spent:
            return None
        if time.monotonic() > self._deadline:
            return None
        self._requests += 1
        try:
            answer = self._fetch(request, url, is_top)
        except (Problem, Postponed) as failure:
            if is_top or isinstance(failure, Postponed):
                self.failure = failure
            return None
        if is_top:
            self.document = answer
        elif cacheable and answer and answer.status == 200:
            _cache[url] = answer
            while sum(len(kept.body) for kept in _cache.values()) > CACHE_BYTES:
                del _cache[next(iter(_cache))]
        return answer

    def _fetch(self, request: Any, url: str, is_top: bool) -> BrowserResponse | None:
        with self._open(request, url, is_top) as download:
            head, chunks = self._fetcher.peek(download)
            if kind := sniff(head).kind:
                self._note(url, kind)
                return None
            if 300 <= download.status < 400:
                return None  # the browser would follow it by itself
            headers = {name: value for name, value in download.headers.items() if name not in _NOT_RETURNED}
            return BrowserResponse(download.status, headers, b"".join(chunks), time.monotonic())

    @contextmanager
    def _open(self, request: Any, url: str, is_top: bool) -> Iterator[net.Download]:
        headers = {k: v for k, v in request.all_headers().items() if not k.startswith((*_NOT_SENT, ":"))}
        body = (request.post_data_buffer or b"") if request.method == "POST" else None
        if self._fetcher.source.scope.on_site(url):
            within = self._fetcher.source.scope if is_top else None
            with self._fetcher.open(url, headers, within=within, body=body) as download:
                yield download
            return
        try:
            stream = net.client().stream(
                url, method=request.method, body=body, headers=headers, limits=PAGE_LIMITS
            )
            with stream as download:
                yield download
        except net.FetchError as error:
            raise Problem(error.reason, passing=error.passing) from None


def _is_window(request: Any) -> bool:
    """Whether a document is for the page itself or a pop-up, rather than for a frame."""
    from playwright.sync_api import Error

    try:
        return request.frame.parent_frame is None
    except Error:
        return True  # a pop-up asks before it has a frame
