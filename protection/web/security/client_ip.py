"""Who is really at the other end of a request."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

Address = IPv4Address | IPv6Address
# One subscriber holds a whole /64, so its addresses count as one visitor.
INTERFACE_BITS = 64


def _parse(text: str) -> Address | None:
    """Some proxies add the port."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_proxy(text: str) -> bool:
    address = _parse(text)
    return address is not None and any(address in network for network in settings.TRUSTED_PROXIES)


def client_address(request: HttpRequest) -> Address | None:
    """Reads X-Forwarded-For from the right and stops at the first hop that is not one of our proxies.

    Everything to the left of that hop was written by the visitor.
    """
    hops = [hop for hop in request.headers.get("X-Forwarded-For", "").split(",") if hop.strip()]
    nearest = request.META.get("REMOTE_ADDR", "")
    while hops and is_proxy(nearest):
        nearest = hops.pop()
    return _parse(nearest)


def visitor(request: HttpRequest) -> str:
    """A keyed hash that stands for the address wherever one would be stored."""
    address = client_address(request)
    who = int(address) >> INTERFACE_BITS if isinstance(address, IPv6Address) else address
    return salted_hmac("protection.visitor", str(who), algorithm="sha256").hexdigest()[:32]
