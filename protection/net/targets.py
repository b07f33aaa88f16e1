"""A URL, split into what goes on the wire."""

import functools
import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

import idna

from protection.net.errors import FetchError, FetchReason

DEFAULT_PORTS = {"http": 80, "https": 443}
# Signed media addresses reach about 2,000 characters; common servers refuse more than this.
MAX_URL_LENGTH = 8192
_UNESCAPED = "!$%&'()*+,/:;=?@[]|~"
_HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")


@dataclass(frozen=True, slots=True)
class Target:
    scheme: str
    host: str
    port: int
    path: str  # with the query

    @classmethod
    def parse(cls, url: str) -> "Target":
        try:
            parts = urlsplit(url.strip())
            # A name and password in an address would be a way to log in.
            if len(url) > MAX_URL_LENGTH or parts.scheme not in DEFAULT_PORTS or "@" in parts.netloc:
                raise FetchError(FetchReason.BAD_URL)
            host, port = _host_and_port(parts.netloc)
            path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            return cls(parts.scheme, host, port or DEFAULT_PORTS[parts.scheme], quote(path, _UNESCAPED))
        except ValueError:
            raise FetchError(FetchReason.BAD_URL) from None

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def url(self) -> str:
        return self.origin + self.path


@functools.lru_cache(maxsize=1024)
def _host_and_port(netloc: str) -> tuple[str, int | None]:
    parts = urlsplit(f"//{netloc}")
    host = parts.hostname or ""
    if not host.isascii():
        host = idna.encode(host, uts46=True).decode()
    host = host.removesuffix(".")
    if not _HOST.fullmatch(host) or "" in host.split(".") or parts.port == 0:
        raise ValueError("not a host")
    return host, parts.port
