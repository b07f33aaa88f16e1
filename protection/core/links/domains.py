"""Which names are host names."""

import functools
from ipaddress import ip_address

from publicsuffixlist import PublicSuffixList

# Set aside for practice and for private networks. The last is the Japanese for "test".
_RESERVED = ("test", "example", "invalid", "localhost", "local", "internal", "lan", "xn--zckzah")


@functools.cache
def _suffixes() -> PublicSuffixList:
    # Without the private section, every blog of one service is one site, with one operator to write to.
    return PublicSuffixList(only_icann=True)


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


@functools.lru_cache(maxsize=1024)
def is_host(host: str) -> bool:
    return is_domain(host) or host.rpartition(".")[2] in _RESERVED or is_address(host)
