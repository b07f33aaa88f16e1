"""A small real web site on loopback.

    with Site({"/": page('<img src="a.jpg">'), "/a.jpg": jpeg_bytes}) as site:
        fetch(site.url("/"))
        site.routes["/a.jpg"] = Reply(status=404)
        assert site.hits("/a.jpg") == []

A route is text (served as HTML), bytes, a `Reply`, or a function from a `Request` to one of those.
It is looked up by path and query as sent, then by path, then by the unescaped path, then as "*".
To let the product fetch from it, set `settings.ALLOWED_NETWORKS = LOOPBACK`.
"""

import mimetypes
import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network
from urllib.parse import parse_qsl, unquote

LOOPBACK = [ip_network("127.0.0.0/8")]


@dataclass
class Request:
    method: str
    target: str  # path and query, as sent
    headers: Message
    body: bytes
    port: int  # the client's, which tells connections apart
    at: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2]))


@dataclass
class Reply:
    body: str | bytes | Iterable[bytes] = b""  # an iterable is sent piece by piece, then the line closes
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str | None = None  # by default, from the path


def page(body="", head=""):
    return f'<!doctype html><html><head><meta charset="utf-8">{head}</head><body>{body}</body></html>'


def redirect(to, status=302):
    return Reply(status=status, headers={"Location": to})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, self.client_address[1])
        reply = self.server.site.reply_to(request)
        content, guessed = reply.body, mimetypes.guess_type(request.path)[0]
        if isinstance(content, str):
            content, guessed = content.encode(), guessed or "text/html; charset=utf-8"
        headers = {"Content-Type": reply.content_type or guessed or "application/octet-stream"}
        if isinstance(content, bytes):
            headers["Content-Length"] = len(content)
            content = [content]
        else:
            headers["Connection"] = "close"
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD" and reply.status != 304:
            for piece in content:
                self.wfile.write(piece)

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # clients hang up on purpose
            super().handle_error(request, client_address)


class Site:
    """Serves from the moment it is made until `close()` or the end of its `with` block."""

    def __init__(self, routes=None, *, host="127.0.0.1", tls=None):
        self.routes = dict(routes or {})
        self.requests = []
        self._open = True
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def hits(self, path):
        return [request for request in self.requests if path in (request.path, request.target)]

    def reply_to(self, request):
        if not self._open:
            raise ConnectionAbortedError  # ends a kept-alive connection too
        self.requests.append(request)
        keys = (request.target, request.path, unquote(request.path), "*")
        route = next((self.routes[key] for key in keys if key in self.routes), Reply("Not found", 404))
        reply = route(request) if callable(route) else route
        return reply if isinstance(reply, Reply) else Reply(reply)

    def close(self):
        self._open = False
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
