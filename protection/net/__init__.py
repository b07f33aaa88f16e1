"""The one HTTP client: every request that leaves the installation goes through it.

    response = net.client().get(url, headers={"Referer": page_url})
    with net.client().stream(url, limits=net.Limits(max_bytes=4 << 30, seconds=3600)) as download:
        for chunk in download.chunks():
            ...

Any HTTP status is an answer. Only the lack of one raises `FetchError`.
"""

import functools

from django.conf import settings

from protection.net.cookies import Cookies
from protection.net.errors import FetchError, FetchReason
from protection.net.guard import Guard, Network
from protection.net.http import AGENT_NAME, USER_AGENT, Client
from protection.net.responses import Download, Headers, Hop, Limits, Response
from protection.net.targets import Target

__all__ = [
    "AGENT_NAME",
    "USER_AGENT",
    "Client",
    "Cookies",
    "Download",
    "FetchError",
    "FetchReason",
    "Guard",
    "Headers",
    "Hop",
    "Limits",
    "Response",
    "Target",
    "client",
]


def client() -> Client:
    """The process's shared client, which is safe to use from any thread."""
    return _client_for(tuple(settings.ALLOWED_NETWORKS), tuple(settings.ONLY_ORIGINS))


@functools.lru_cache(maxsize=1)
def _client_for(networks: tuple[Network, ...], origins: tuple[str, ...]) -> Client:
    return Client(Guard(networks, origins))
