"""Answers the browser's requests through our own client, and notes the media among them."""

import base64
import html
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from matching.crawl.extraction import Found, MediaKind, normalise, sniff
from matching.crawl.extraction.links.outward import site_of
from matching.crawl.extraction.normalisation import is_useless, kind_by_name
from matching.crawl.fetching.documents import MAX_MOVES
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.politeness import Fetcher
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.visitor import DirectVisitor, Visitor
from matching.crawl.scope import Scope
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
    """With `within`, the window stays on its page, and where it wanted to go is noted as a link."""

    def __init__(self, fetcher: Visitor, deadline: float, within: Scope | None = None) -> None:
        self._visitor, self.deadline, self._within = fetcher, deadline, within
        self._elsewhere = DirectVisitor(fetcher.is_barred)
        # A check must see what is served today, and leaves no trace of where it looked.
        self._cache = _cache if isinstance(fetcher, Fetcher) else {}
        self.media: dict[str, Found] = {}
        self.referers: dict[str, str] = {}
        self.links: dict[str, None] = {}
        self.faults: dict[str, None] = {}
        self.document: BrowserResponse | None = None
        self.failure: Problem | Postponed | None = None
        self.pressed = False
        self._landed: dict[str, BrowserResponse] = {}
        self._context: Any = None
        self._window = ""
        self._requests = self._moves = 0

    @property
    def activity(self) -> int:
        return self._requests + len(self.media)

    def attach(self, context: Any) -> None:
        self._context = context
        self._add_cookies(self._visitor.cookies)
        context.route("**/*", self.handle)
        context.route_web_socket("**/*", lambda _socket: None)  # never connected to anything

    def handle(self, route: Any) -> None:
        request = route.request
        url, kind = normalise(request.url), request.resource_type
        is_top = kind == "document" and _is_window(request)
        if url is None:
            route.abort()
        elif kind == "image":
            self._note(request, url, MediaKind.IMAGE)
            route.fulfill(body=ONE_PIXEL, content_type="image/gif")
        elif kind == "media" or (kind_by_name(url) and kind != "script" and not is_top):
            self._note(request, url, kind_by_name(url) or MediaKind.VIDEO)
            route.abort()
        elif is_top and self.document and url not in self._landed and not self._may_move(request):
            # Where a script wants to go is a link like any other. A 204 leaves the page as it is.
            self.links[normalise(url, page=True) or url] = None
            route.fulfill(status=204)
        elif kind in FETCHED and (
            answer := self._landed.pop(url, None) or self._answer(request, url, is_top)
        ):
            route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
        elif is_top and self.document:
            route.fulfill(status=204)
        else:
            route.abort()

    def _may_move(self, request: Any) -> bool:
        """Never into a pop-up, and not after play was pressed: that leads to an advertisement."""
        self._moves += 1
        return not (self._within or self.pressed or _is_pop_up(request)) and self._moves <= MAX_MOVES

    def _note(self, request: Any, url: str, kind: MediaKind) -> None:
        if len(self.media) < MAX_NOTED and not is_useless(url):
            self.media.setdefault(url, Found(url, kind))
            self.referers.setdefault(url, request.headers.get("referer", ""))

    def _answer(self, request: Any, url: str, is_top: bool) -> BrowserResponse | None:
        cacheable = request.resource_type in ("script", "stylesheet")
        if cacheable and url in self._cache and time.monotonic() - self._cache[url].at < CACHE_SECONDS:
            return self._cache[url]
        self._window = url if is_top else self._window
        # Galleries load more by POST, but nothing is ever submitted, or sent to another site.
        is_query = request.resource_type in ("xhr", "fetch") and request.method == "POST"
        if request.method != "GET" and not (is_query and self._is_own_query(request, url)):
            return None
        spent = self._requests >= MAX_REQUESTS or self._visitor.outcome.received > MAX_BYTES
        if spent or time.monotonic() > self.deadline:
            self.faults[site_of(url)] = None
            return None
        self._requests += 1
        try:
            answer = self._fetch(request, url, is_top)
        except (Problem, Postponed) as failure:
            self.faults[site_of(url)] = None
            if is_top or isinstance(failure, Postponed):
                self.failure = failure
            return None
        if answer and answer.status >= 400 and (cacheable or answer.status not in (404, 410)):
            self.faults[site_of(url)] = None
        if cacheable and answer and answer.status == 200 and "set-cookie" not in answer.headers:
            self._cache[url] = answer
            while sum(len(kept.body) for kept in self._cache.values()) > CACHE_BYTES:
                del self._cache[next(iter(self._cache))]
        return answer

    def _is_own_query(self, request: Any, url: str) -> bool:
        asker = normalise("/", request.headers.get("origin", "")) or self._window
        return site_of(url) == site_of(asker)

    def _fetch(self, request: Any, url: str, is_top: bool) -> BrowserResponse | None:
        headers = {k: v for k, v in request.all_headers().items() if not k.startswith((*_NOT_SENT, ":"))}
        body = (request.post_data_buffer or b"") if request.method == "POST" else None
        visitor = self._visitor if self._visitor.is_own(url) else self._elsewhere
        # The browser keeps the visit's cookies. These are only those that redirects set on the way.
        on_the_way, within = net.Cookies(self._visitor.cookies.standing), self._within if is_top else None
        with visitor.open(url, headers, within=within, body=body, cookies=on_the_way) as download:
            head, chunks = self._visitor.peek(download)
            if kind := sniff(head).kind:
                self._note(request, url, kind)
                return None
            if 300 <= download.status < 400:
                return None  # the browser would follow it by itself
            kept = {name: value for name, value in download.headers.items() if name not in _NOT_RETURNED}
            if "set-cookie" in kept:
                kept["set-cookie"] = "\n".join(download.headers.all("set-cookie"))
            answer = BrowserResponse(download.status, kept, b"".join(chunks), time.monotonic())
        self.document = answer if is_top else self.document
        if not download.redirects:
            return answer
        self._add_cookies(on_the_way)
        if request.resource_type != "document" or (landed := normalise(download.url)) in (None, url):
            return answer
        # The browser must know where it is, to resolve links and to send the right Referer.
        self._landed[str(landed)] = answer
        onward = f'<meta http-equiv="refresh" content="0;url={html.escape(str(landed))}">'
        return BrowserResponse(200, {"content-type": "text/html"}, onward.encode(), answer.at)

    def _add_cookies(self, cookies: net.Cookies) -> None:
        from playwright.sync_api import Error

        for cookie in cookies.listed():
            with suppress(Error):  # one that Chromium would have refused from the site too
                self._context.add_cookies([cookie])


def _is_pop_up(request: Any) -> bool:
    from playwright.sync_api import Error

    try:
        return request.frame.page.opener() is not None
    except Error:
        return True


def _is_window(request: Any) -> bool:
    """Whether a document is for the page itself or a pop-up, rather than for a frame."""
    from playwright.sync_api import Error

    try:
        return request.frame.parent_frame is None
    except Error:
        return True  # a pop-up asks before it has a frame
