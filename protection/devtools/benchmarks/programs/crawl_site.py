"""A gallery on loopback that costs little to serve, so that the crawlers are what is measured."""

import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from protection.devtools.benchmarks.programs.crawlers import PICTURE_HOST, PICTURES_A_PAGE

CHILDREN = 4
_MENU = "".join(f'<li><a href="/post/{number}">Section {number}</a></li>' for number in range(15))
_TEXT = '<div class="comment"><span class="by">A visitor</span><p>Some words about this post.</p></div>' * 60


def _post(number: int, pages: int) -> bytes:
    children = range(number * CHILDREN + 1, min((number + 1) * CHILDREN + 1, pages))
    links = "".join(f'<a href="/post/{child}">Post {child}</a>' for child in children)
    pictures = "".join(f'<img src="http://{PICTURE_HOST}/{number}/{n}.jpg">' for n in range(PICTURES_A_PAGE))
    return f"<!doctype html><title>Post {number}</title><ul>{_MENU}</ul>{pictures}{_TEXT}{links}".encode()


@contextmanager
def serving(pages: int) -> Iterator[str]:
    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(OSError):
                while request := self.rfile.readline():
                    while self.rfile.readline().strip():
                        pass
                    number = request.split()[1].removeprefix(b"/post/")
                    body = _post(int(number), pages) if number.isdigit() else b""
                    head = "HTTP/1.1 " + ("200 OK" if body else "404 Not Found")
                    head += (
                        f"\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
                    )
                    self.wfile.write(head.encode() + body)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/post/0"
        server.shutdown()
