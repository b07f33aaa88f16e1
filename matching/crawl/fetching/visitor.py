"""Asking as a page's visitor does. The crawl, evidence and rechecks all fetch through a `Visitor`."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from matching.crawl.extraction.sniffing import SNIFF_BYTES
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.results import FetchResult, Problem
from matching.crawl.models import Source
from matching.crawl.scope import Scope, host_of
from protection import net

# Patience ends silence and drips; the total time only has to end what stays just above a drip.
PAGE_LIMITS = net.Limits(max_bytes=16 << 20, seconds=120, patience=15)


class Visitor(ABC):
    """The requests of one visit, which share its cookies."""

    cookies: net.Cookies
    outcome: FetchResult
    cancelled: bool

    @abstractmethod
    def open(
        self,
        url: str,
        headers: Mapping[str, str],
        limits: net.Limits = PAGE_LIMITS,
        *,
        within: Scope | None = None,
        body: bytes | None = None,
        cookies: net.Cookies | None = None,
    ) -> AbstractContextManager[net.Download]:
        """Raises `Problem` or `Postponed`. A redirect that leaves `within` is yielded, not followed.

        `cookies` takes the place of the visit's own.
        """

    @abstractmethod
    def is_barred(self, url: str) -> bool: ...

    def is_own(self, url: str) -> bool:
        """Whether a request there is this visitor's to keep to a rate."""
        return True

    def tend(self) -> None:  # noqa: B027 - only a visitor with a rate has anything to do
        """Call it often from the thread that has the database, while another makes the requests."""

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


class DirectVisitor(Visitor):
    """For one known page, which is no crawl: it reads no robots.txt, and leaves no row of where it went."""

    def __init__(
        self, is_barred: Callable[[str], bool], entry_cookies: Mapping[str, str] | None = None
    ) -> None:
        self._is_barred, by_site = is_barred, entry_cookies or {}
        self.cookies = net.Cookies(lambda url: by_site.get(host_of(url).removeprefix("www."), ""))
        self.outcome, self.cancelled = FetchResult(), False

    def is_barred(self, url: str) -> bool:
        return self._is_barred(url)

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
        def may_go(onward: str) -> bool:
            if self.is_barred(onward):
                raise Problem("barred")
            return not within or onward in within

        may_go(url)
        method, cookies = "GET" if body is None else "POST", cookies or self.cookies
        try:
            with net.client().stream(
                url, method=method, body=body, headers=headers, limits=limits, follow=may_go, cookies=cookies
            ) as download:
                yield download
        except net.FetchError as error:
            raise Problem(error.reason, passing=error.passing) from None


def entry_cookies() -> dict[str, str]:
    """For each approved site, the cookie that a supervisor set for its entry screen."""
    approved = Source.objects.filter(state__in=(Source.State.ACTIVE, Source.State.PAUSED))
    return dict(approved.exclude(cookie="").values_list("site", "cookie"))


def sent_from(referer: str) -> dict[str, str]:
    return {"Referer": referer} if referer else {}


def refuse_errors(answer: net.Download) -> None:
    if not answer.ok:
        raise Problem(f"http_{answer.status}", passing=answer.passing)
