"""Every crawl request goes through here, which keeps it to the rate, robots.txt and Retry-After."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from matching.crawl.extraction import normalise
from matching.crawl.extraction.sniffing import SNIFF_BYTES
from matching.crawl.fetching import robots
from matching.crawl.fetching.pacing import Pacer, Postponed
from matching.crawl.fetching.results import FetchResult, Problem
from matching.crawl.models import Barred, Host, Source, key_of
from matching.crawl.scope import Scope, host_of
from protection import net

# Patience ends silence and drips; the total time only has to end what stays just above a drip.
PAGE_LIMITS = net.Limits(max_bytes=16 << 20, seconds=120, patience=15)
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
        forms = (normalise(url, page=page) for page in (False, True)) if self._barred else ()
        return any(key_of(form) in self._barred for form in forms if form)

    def gap(self, source: Source) -> float:
        asked = 0 if source.robots_override_reason else self.robots.delay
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
class Fetcher:
    """The requests made for one page or file."""

    politeness: HostPoliteness
    source: Source
    outcome: FetchResult = field(default_factory=FetchResult)
    cancelled: bool = False

    @contextmanager
    def open(
        self,
        url: str,
        headers: Mapping[str, str],
        limits: net.Limits = PAGE_LIMITS,
        *,
        within: Scope | None = None,
        body: bytes | None = None,
    ) -> Iterator[net.Download]:
        """Raises `Problem` or `Postponed`. A redirect that leaves `within` is yielded, not followed."""
        self.check(url)

        def follow(onward: str) -> bool:
            if within and onward not in within:
                return False
            self.check(onward)
            self._take_turn()
            return True

        # The browser sends its own cookies, with the source's among them.
        if self.source.cookie and self.source.scope.on_site(url) and "cookie" not in headers:
            headers = {**headers, "Cookie": self.source.cookie}
        with self._request(url, headers, limits, follow, body) as download:
            yield download

    def check(self, url: str) -> None:
        if self.politeness.is_barred(url):
            raise Problem("barred")
        if not self._on_host(url):
            return
        try:
            self.politeness.robots.load(lambda: self._robots_text(url))
        except Problem:
            if not self.source.robots_override_reason:
                raise
        if not self.source.robots_override_reason and not self.politeness.robots.allows(url):
            raise Problem("robots")

    def chunks(self, download: net.Download) -> Iterator[bytes]:
        for chunk in download.chunks():
            if self.cancelled:
                raise Postponed
            self.outcome.received += len(chunk)
            yield chunk

    def peek(self, download: net.Download) -> tuple[bytes, Iterator[bytes]]:
        """Enough of the body to tell what it is, and then the whole body."""
        head, rest = b"", self.chunks(download)
        while len(head) < SNIFF_BYTES and (chunk := next(rest, None)) is not None:
            head += chunk
        return head, itertools.chain([head], rest)

    def _on_host(self, url: str) -> bool:
        return host_of(url) == self.politeness.host.name

    def _take_turn(self) -> None:
        if self.cancelled:
            raise Postponed
        self.politeness.pacer.wait(self.politeness.gap(self.source))
        self.outcome.requests += 1

    @contextmanager
    def _request(
        self,
        url: str,
        headers: Mapping[str, str],
        limits: net.Limits,
        follow: Callable[[str], bool] | None = None,
        body: bytes | None = None,
    ) -> Iterator[net.Download]:
        self._take_turn()
        method, answered = "GET" if body is None else "POST", False
        try:
            stream = net.client().stream(
                url, method=method, body=body, headers=headers, limits=limits, follow=follow
            )
            with stream as download:
                answered = True
                self.politeness.count(failed=download.status in (429, 502, 503))
                self._slow_down(download)
                yield download
        except net.FetchError as error:
            if error.passing and not answered:
                self.politeness.count(failed=True)
            raise Problem(error.reason, passing=error.passing) from None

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


def refuse_errors(answer: net.Download) -> None:
    if not answer.ok:
        raise Problem(f"http_{answer.status}", passing=answer.passing)
