"""Requests and redirects. Proxy variables are ignored: a proxy would look names up past the guard."""

import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import quote, urljoin

import httpcore

from protection.net.connections import Connection, ConnectionPool, Connector, FetchTimer, socket_connector
from protection.net.cookies import Cookies
from protection.net.errors import FetchError, FetchReason
from protection.net.guard import Guard
from protection.net.responses import Download, Headers, Hop, Limits, Response
from protection.net.targets import Target

AGENT_NAME = "ProtectionBot"  # what robots.txt addresses
USER_AGENT = f"{AGENT_NAME}/1.0 (finds images posted without consent, for the people in them)"
REDIRECTS = frozenset({301, 302, 303, 307, 308})
DEFAULT_LIMITS = Limits()
_DEFAULT_HEADERS = {"accept": "*/*", "accept-encoding": "gzip, deflate"}
_CREDENTIALS = ("authorization", "cookie")
_PRINTABLE = bytes(range(0x20, 0x7F))

Follow = Callable[[str], bool]
RequestHeaders = Mapping[str, str] | None


class Client:
    def __init__(
        self, guard: Guard, *, connector: Connector = socket_connector, tls: ssl.SSLContext | None = None
    ) -> None:
        self.guard = guard
        self._pool = ConnectionPool(guard, connector, tls)

    def get(
        self,
        url: str,
        *,
        headers: RequestHeaders = None,
        limits: Limits = DEFAULT_LIMITS,
        follow: Follow | None = None,
    ) -> Response:
        with self.stream(url, headers=headers, limits=limits, follow=follow) as download:
            if (download.length or 0) > limits.max_bytes and download.status != 304:
                raise FetchError(FetchReason.TOO_LARGE)
            return download.read()

    def head(self, url: str, *, headers: RequestHeaders = None, limits: Limits = DEFAULT_LIMITS) -> Response:
        with self.stream(url, method="HEAD", headers=headers, limits=limits) as download:
            return download.read()

    def post(
        self, url: str, body: bytes, *, headers: RequestHeaders = None, limits: Limits = DEFAULT_LIMITS
    ) -> Response:
        """A redirect is returned, not followed: the body was meant for this address."""
        with self.stream(url, method="POST", body=body, headers=headers, limits=limits) as download:
            return download.read()

    @contextmanager
    def stream(
        self,
        url: str,
        *,
        method: str = "GET",
        body: bytes | None = None,
        headers: RequestHeaders = None,
        limits: Limits = DEFAULT_LIMITS,
        follow: Follow | None = None,
        cookies: Cookies | None = None,
    ) -> Iterator[Download]:
        """`follow` is asked about each redirect's target; if it declines, the redirect is the answer."""
        # Some sites set a cookie and redirect to themselves until it comes back.
        target, clock, cookies = Target.parse(url), FetchTimer(limits), cookies or Cookies()
        sent = _DEFAULT_HEADERS | {name.lower(): value for name, value in (headers or {}).items()}
        if "referer" in sent:
            # A fragment may be a locker's key, and no browser sends it.
            sent["referer"] = sent["referer"].partition("#")[0]
        hops: list[Hop] = []
        while True:
            cookie = cookies.header_for(target.url, sent.get("cookie", ""))
            lines = sent | {"cookie": cookie} if cookie else sent
            connection, answer = self._send(method, target, lines, body, clock)
            try:
                received = Headers((k.decode("latin-1"), v.decode("latin-1")) for k, v in answer.headers)
                cookies.take(target.url, received)
                onward = _redirect(target, answer.status, received) if body is None else None
                if onward is None or (follow and not follow(onward.url)):
                    wire = _body(answer, clock)
                    status, address = answer.status, connection.address
                    yield Download(target.url, status, received, address, tuple(hops), wire, limits.max_bytes)
                    return
            finally:
                answer.close()
                self._pool.give_back(connection)
            hops.append(Hop(target.url, answer.status, connection.address))
            if len(hops) > limits.redirects:
                raise FetchError(FetchReason.REDIRECT_LOOP)
            sent = _carried_over(sent, target, onward)
            target = onward

    def close(self) -> None:
        self._pool.close()

    def _send(
        self, method: str, target: Target, headers: dict[str, str], body: bytes | None, clock: FetchTimer
    ) -> tuple[Connection, httpcore.Response]:
        fixed = {"host": target.authority, "user-agent": USER_AGENT}
        if body is not None:
            fixed["content-length"] = str(len(body))
        # Escaping keeps a line break or Japanese text in a value from ending the header.
        lines = [(k.title(), quote(v.strip(), _PRINTABLE)) for k, v in (fixed | headers | fixed).items()]
        url = httpcore.URL(scheme=target.scheme, host=target.host, port=target.port, target=target.path)
        # A POST gets a new connection, so it is never in doubt whether the server took it.
        connection = (self._pool.take if body is None else self._pool.open)(target, clock)
        while True:
            before = clock.received
            try:
                request = httpcore.Request(method, url, headers=lines, content=body)
                return connection, connection.http.handle_request(request)
            except httpcore.TimeoutException:
                raise clock.expired() from None
            except httpcore.LocalProtocolError:
                raise FetchError(FetchReason.BAD_URL) from None
            except (httpcore.NetworkError, httpcore.ProtocolError):
                if not connection.reused or clock.received > before:
                    raise FetchError(FetchReason.CONNECTION_LOST) from None
            # The server closed a kept connection just as we used it.
            connection = self._pool.open(target, clock)


def _body(answer: httpcore.Response, clock: FetchTimer) -> Iterator[bytes]:
    try:
        yield from answer.iter_stream()
    except httpcore.TimeoutException:
        raise clock.expired() from None
    except (httpcore.NetworkError, httpcore.ProtocolError):
        raise FetchError(FetchReason.CONNECTION_LOST) from None


def _redirect(target: Target, status: int, headers: Headers) -> Target | None:
    if status not in REDIRECTS or not headers.get("location"):
        return None
    # Raw Shift_JIS or UTF-8 bytes in the header must go back to the server as the same bytes.
    location = quote(headers["location"].encode("latin-1"), _PRINTABLE)
    try:
        return Target.parse(urljoin(target.url, location))
    except ValueError:
        raise FetchError(FetchReason.BAD_URL) from None


def _carried_over(sent: dict[str, str], old: Target, new: Target) -> dict[str, str]:
    upgraded = (old.host, old.port, new.port, new.scheme) == (new.host, 80, 443, "https")
    if old.origin != new.origin and not upgraded:
        return {name: value for name, value in sent.items() if name not in _CREDENTIALS}
    return sent
