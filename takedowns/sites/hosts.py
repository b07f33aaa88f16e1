"""Host names, and the site that each belongs to."""

import functools
from ipaddress import ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList


@functools.cache
def _suffixes() -> PublicSuffixList:
    # Without the private section, every blog of one service is one site, with one operator to write to.
    return PublicSuffixList(only_icann=True)


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def site_of(host: str) -> str:
    """The registered domain: `example.co.jp` for `img.example.co.jp`."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host


def is_domain(host: str) -> bool:
    """Whether it lies under a real top-level domain, which `photo.jpg` does not."""
    return _suffixes().privatesuffix(host, accept_unknown=False) is not None


def lineage(host: str) -> list[str]:
    """The host, then each domain above it up to its site."""
    depth = host.count(".") - site_of(host).count(".")
    return [host.split(".", cut)[-1] for cut in range(depth + 1)]
