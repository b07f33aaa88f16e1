"""A gallery of any size on loopback: `/RUN/TOTAL/page/0` starts a site of TOTAL pictures."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PICTURES_A_PAGE = 20
LINKS_A_PAGE = 4


def _page(number: int, total: int) -> bytes:
    first = number * PICTURES_A_PAGE
    pictures = (f'<img src="../file/{n}">' for n in range(first, min(first + PICTURES_A_PAGE, total)))
    following = range(number * LINKS_A_PAGE + 1, (number + 1) * LINKS_A_PAGE + 1)
    links = (f'<a href="{n}">More</a>' for n in following if n * PICTURES_A_PAGE < total)
    return "".join(["<!doctype html><title>Gallery</title>", *pictures, *links]).encode()


@contextmanager
def serving(files: Sequence[bytes], delay: Callable[[str], None] = lambda _path: None) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            delay(self.path)
            match self.path.split("/"):
                case ["", _run, total, "page", number]:
                    self._send(200, "text/html", _page(int(number.removesuffix(".html")), int(total)))
                case ["", _run, _total, "file", number]:
                    # Bytes after a JPEG's end change nothing in it, and make every file a new one.
                    self._send(
                        200,
                        "image/jpeg",
                        files[int(number.partition("?")[0]) % len(files)] + self.path.encode(),
                    )
                case _:
                    self._send(404, "text/plain", b"")

        def _send(self, status: int, content_type: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Silent."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()
