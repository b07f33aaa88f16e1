"""Which places may be contacted. A hostile page must not steer us into our own network."""

import socket
from collections.abc import Callable, Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from protection.net.errors import FetchError, FetchReason
from protection.net.targets import Target

Network = IPv4Network | IPv6Network
Address = IPv4Address | IPv6Address
Resolver = Callable[[str, int], Sequence[str]]

# Ranges whose last 32 bits are an IPv4 address: NAT64, IPv4-translated and IPv4-compatible.
_CARRIERS = tuple(map(IPv6Network, ("64:ff9b::/96", "::ffff:0:0:0/96", "::/96")))
# Everything outside this range is local, reserved or unassigned, whatever `is_global` says.
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# `is_global` passes parts of these on some Python versions: protocol assignments, 6to4 relays, and
# the one cloud host agent that sits on a public address.
_NOT_PUBLIC = tuple(map(IPv4Network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")))


def system_resolver(host: str, port: int) -> list[str]:
    # RFC 6761: these names are this machine, which not every system knows, and no DNS server is asked.
    if host.endswith(".localhost"):
        host = "localhost"
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class Guard:
    """`only_origins` narrows what may be fetched; only `allowed_networks` widens it."""

    def __init__(
        self,
        allowed_networks: Iterable[Network] = (),
        only_origins: Iterable[str] = (),
        resolver: Resolver = system_resolver,
    ) -> None:
        self._networks = tuple(allowed_networks)
        self._origins = frozenset(Target.parse(origin).origin for origin in only_origins)
        self._resolver = resolver

    def addresses(self, target: Target) -> list[str]:
        """The checked addresses to connect to. The name is never looked up a second time."""
        if self._origins and target.origin not in self._origins:
            raise FetchError(FetchReason.FORBIDDEN_ORIGIN)
        try:
            found = list(dict.fromkeys(self._resolver(target.host, target.port)))
        except UnicodeError:
            raise FetchError(FetchReason.BAD_URL) from None
        except OSError as error:
            gone = error.errno in (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", None))
            raise FetchError(FetchReason.UNKNOWN_HOST if gone else FetchReason.DNS_FAILED) from None
        if not found:
            raise FetchError(FetchReason.UNKNOWN_HOST)
        permitted = [address for address in found if self.permits(address)]
        if not permitted:
            raise FetchError(FetchReason.FORBIDDEN_ADDRESS)
        return permitted

    def permits(self, text: str) -> bool:
        address = _unwrapped(ip_address(text))
        if any(address in network for network in self._networks):
            return True
        if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
            return False
        return (
            address.is_global
            and not address.is_multicast
            and not any(address in network for network in _NOT_PUBLIC)
        )


def _unwrapped(address: Address) -> Address:
    if isinstance(address, IPv4Address):
        return address
    if embedded := address.ipv4_mapped or address.sixtofour:
        return embedded
    if not address.is_loopback and any(address in carrier for carrier in _CARRIERS):
        return IPv4Address(address.packed[-4:])
    return address
