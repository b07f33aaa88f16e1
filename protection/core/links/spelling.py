"""One spelling for each address. Stored digests are made from it, so it must never change."""

import functools
import re
from urllib.parse import quote, urljoin, urlsplit

import idna

DEFAULT_PORTS = {"http": 80, "https": 443}
# Signed media addresses reach about 2,000 characters; common servers refuse more than this.
MAX_URL_LENGTH = 8192
_UNESCAPED = "!$%&'()*+,/:;=?@[]|~"
_HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


def split(url: str) -> tuple[str, str, int, str]:
    """What goes on the wire: the scheme, host, port, and path with its query. Raises ValueError."""
    parts = urlsplit(url.strip())
    # A name and password in an address would be a way to log in.
    if len(url) > MAX_URL_LENGTH or parts.scheme not in DEFAULT_PORTS or "@" in parts.netloc:
        raise ValueError("not a web address")
    host, port = _host_and_port(parts.netloc)
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return parts.scheme, host, port or DEFAULT_PORTS[parts.scheme], quote(path, _UNESCAPED)


def authority(scheme: str, host: str, port: int) -> str:
    host = f"[{host}]" if ":" in host else host
    return host if port == DEFAULT_PORTS[scheme] else f"{host}:{port}"


def tidy_path(path: str) -> str:
    if "%" in path:
        path = _ESCAPE.sub(_tidy_escape, path)
    if "/." in path:
        path = urljoin("http://host/", f"/.{path}").removeprefix("http://host")
    return path


def canonical(url: str) -> str | None:
    """As a browser would request it, then the fragment as it was. None if it cannot be requested."""
    address, _, fragment = url.strip().partition("#")
    path, mark, query = address.partition("?")
    try:
        scheme, host, port, target = split(path.replace("\\", "/") + mark + query)
    except ValueError:
        return None
    path, mark, query = target.partition("?")
    fragment = "#" + re.sub(r"\s", lambda space: quote(space[0]), fragment) if fragment else ""
    spelt = f"{scheme}://{authority(scheme, host, port)}{tidy_path(path)}{mark}{query}{fragment}"
    return spelt if len(spelt) <= MAX_URL_LENGTH else None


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


def _tidy_escape(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()
