"""The ASGI application: pages, the API and the live socket."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "protection.settings")
_pages = get_asgi_application()

# These need the apps loaded.
from protection.portal.sockets import socket_urlpatterns  # noqa: E402
from protection.web.security import allowed_hosts, body_limits  # noqa: E402

application = allowed_hosts.as_reached(
    ProtocolTypeRouter({"http": body_limits.limited(_pages), "websocket": URLRouter(socket_urlpatterns)})
)
