"""Every crawl request goes through here, which keeps it to the rate, robots.txt and Retry-After."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from matching.crawl.extraction import normalise, referrers
from matching.crawl.extraction.links.outward import site_of
from matching.crawl.fetching import robots
from matching.crawl.fetching.pacing import Pacer, Postponed
from matching.crawl.fetching.results import FetchResult, Problem
from matching.crawl.fetching.visitor import PAGE_LIMITS, Visitor, refuse_errors
from matching.crawl.models import Barred, Host, Media, Page, Source
from matching.crawl.scope import Scope, host_of
from protection import net

LONGEST_RETRY_AFTER_SECONDS = 24 * 3600
# For a 429 that does not say how long.
DEFAULT_RETRY_AFTER_SECONDS = 5
# A server that fails this many requests in a row is left alone for a while, and longer each time.
FAILURES_BEFORE_REST = 20
REST_SECONDS = 120
LONGEST_REST_SECONDS = 3600


class HostPoliteness:
    """Shared by all of one worker's requests to one host."""

    def __init__(self, host: Host, notify: Callable[[], None] = lambda: None) -> None:
        self.host = host
        self.pacer = Pacer(host.pk, notify)
        self.robots = robots.Robots(host)
        # A source that only embeds from this host must not outrun the host's own source.
        own = Source.objects.filter(site=host.name.removeprefix("www."), state=Source.State.ACTIVE)
        self._least_gap = max(
            (1 / rate for rate in own.values_list("requests_per_second", flat=True)), default=0
        )
        # Read now, because requests run in threads that have no database.
        self._barred = frozenset(Barred.objects.values_list("key", flat=True))

    def is_barred(self, url: str) -> bool:
        """The frontier holds no such address, but a redirect, a playlist or a script may lead to one."""
        return bool(self._barred) and not self._barred.isdisjoint(Barred.keys_of(url))

    def gap(self, source: Source, *, off_source: bool = False) -> float:
        asked = 0 if source.robots_override_reason and not off_source else self.robots.delay
        return max(1 / source.requests_per_second, self._least_gap, asked)

    def count(self, *, failed: bool) -> None:
        self.host.failures = self.host.failures + 1 if failed else 0
        if rests := self.host.failures // FAILURES_BEFORE_REST:
            self.pacer.back_off(min(rests * REST_SECONDS, LONGEST_REST_SECONDS))

    def save(self) -> None:
        host = self.host
        Host.objects.filter(pk=host.pk).update(
            robots=host.robots, robots_at=host.robots_at, failures=host.failures
        )
        self.pacer.close()


@dataclass
class Fetcher(Visitor):
    """The requests made for one page or file."""

    politeness: HostPoliteness
    source: Source
    outcome: FetchResult = field(default_factory=FetchResult)
    cancelled: bool = False
    # This is the one step off the source, where a supervisor's override of robots.txt does not hold.
    off_source: bool = False

    def __post_init__(self) -> None:
        self.cookies = net.Cookies(self._entry_cookie)

    def come_from(self, parent: Page | None, row: Page | Media) -> str:
        """Takes up the visit to the document that shows or links to `row`, and gives the Referer."""
        if isinstance(row, Media):
            is_step = row.linked or (parent is not None and parent.role == Page.Role.VIEWER)
        else:
            is_step = row.role == Page.Role.VIEWER
        self.off_source = is_step and site_of(row.url) != site_of(self.source.url)
        if parent and (isinstance(row, Media) or row.role != Page.Role.PAGE):
            self.cookies.load(parent.cookies)
        return (
            referrers.referer(parent.address if parent else "", row.url)
            if row.referer is None
            else row.referer
        )

    def is_barred(self, url: str) -> bool:
        return self.politeness.is_barred(url)

    def is_own(self, url: str) -> bool:
        return self.source.scope.on_site(url) or self._on_host(url)

    def tend(self) -> None:
        self.politeness.pacer.tend()

    @contextmanager
    def open(
        self,
        url: str,
        headers: Mapping[str, str],
        limits: net.Limits = PAGE_LIMITS,
        *,
        within: Scope | None = None,
        body: bytes | None = None,
        cookies: net.Cookies | None = None,
    ) -> Iterator[net.Download]:
        self.check(url)

        def follow(onward: str) -> bool:
            if within and onward not in within:
                return False
            self.check(onward)
            self._take_turn()
            return True

        with self._request(url, headers, limits, follow, body, cookies or self.cookies) as download:
            yield download

    def check(self, url: str) -> None:
        if self.politeness.is_barred(url):
            raise Problem("barred")
        if not self._on_host(url):
            return
        overridden = self.source.robots_override_reason and not self.off_source
        try:
            self.politeness.robots.load(lambda: self._robots_text(url))
        except Problem:
            if not overridden:
                raise
        if not overridden and not self.politeness.robots.allows(url):
            raise Problem("robots")

    def _entry_cookie(self, url: str) -> str:
        return self.source.cookie if self.source.cookie and self.source.scope.on_site(url) else ""

    def _on_host(self, url: str) -> bool:
        return host_of(url) == self.politeness.host.name

    def _take_turn(self) -> None:
        if self.cancelled:
            raise Postponed
        self.politeness.pacer.wait(self.politeness.gap(self.source, off_source=self.off_source))
        self.outcome.requests += 1

    @contextmanager
    def _request(
        self,
        url: str,
        headers: Mapping[str, str],
        limits: net.Limits,
        follow: Callable[[str], bool] | None = None,
        body: bytes | None = None,
        cookies: net.Cookies | None = None,
    ) -> Iterator[net.Download]:
        self._take_turn()
        method, answered = "GET" if body is None else "POST", False
        try:
            stream = net.client().stream(
                url, method=method, body=body, headers=headers, limits=limits, follow=follow, cookies=cookies
            )
            with stream as download:
                answered = True
                self._count(failed=download.status in (429, 502, 503))
                self._slow_down(download)
                yield download
        except net.FetchError as error:
            if error.passing and not answered:
                self._count(failed=True)
            raise Problem(error.reason, passing=error.passing) from None

    def _count(self, *, failed: bool) -> None:
        self.politeness.count(failed=failed)
        self.outcome.host_rests = self.politeness.host.failures >= FAILURES_BEFORE_REST

    def _slow_down(self, answer: net.Download) -> None:
        wait = answer.retry_after if answer.status in (429, 503) else None
        if wait is None and answer.status == 429:
            wait = DEFAULT_RETRY_AFTER_SECONDS
        if wait:
            self.politeness.pacer.back_off(min(wait, LONGEST_RETRY_AFTER_SECONDS))

    def _robots_text(self, url: str) -> bytes:
        text, limits = b"", net.Limits(robots.MAX_BYTES, PAGE_LIMITS.seconds, PAGE_LIMITS.patience)
        with self._request(normalise("/robots.txt", url) or url, {}, limits) as download:
            refuse_errors(download)
            for chunk in self.chunks(download):
                text += chunk
                if len(text) >= robots.MAX_BYTES:
                    break
        return text
