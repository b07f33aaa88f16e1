"""The day and the web site that the released data knows. It imports nothing that a release may move."""

import socket
from datetime import UTC, datetime

from django.utils import timezone

HOST = "gallery.test"
ORIGIN = f"http://{HOST}"


def set_clock(moment):
    """Django's clock runs on from this moment."""
    shift = moment - datetime.now(UTC)

    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + shift

    timezone.datetime = Shifted


def route_to(site):
    """`HOST` is this loopback site, and no other name resolves."""
    resolve = socket.getaddrinfo

    def resolve_here(host, port, *args, **kwargs):
        if host not in (HOST, "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Not a host of this test")
        return resolve("127.0.0.1", site.port if port == 80 else port, *args, **kwargs)

    socket.getaddrinfo = resolve_here
