"""The practice gallery: a real web site on loopback, where a post can be taken down and put back."""

import random
import re
import threading
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

POSTS_A_PAGE = 12
_FRAME = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    "<title>Practice gallery</title><body style='font-family:sans-serif;max-width:48rem;margin:1rem auto'>"
    '<p style="background:#fdf0d0;padding:.5rem">Practice gallery · '
    '<span lang="ja">練習用ギャラリー</span></p>{}'
)


class PracticeSite(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, pictures: Sequence[bytes]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pictures = random.Random(0).sample(pictures, len(pictures))
        self.taken_down: set[int] = set()
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, name="gallery", daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A visitor who hangs up is no fault."""

    def listing(self, page: int) -> str:
        first = page * POSTS_A_PAGE
        numbers = range(first, min(first + POSTS_A_PAGE, len(self.pictures)))
        links = "".join(f'<li><a href="/posts/{number}">Post {number}</a>' for number in numbers)
        more = f'<a rel="next" href="/pages/{page + 1}">Next</a>' if numbers.stop < len(self.pictures) else ""
        return f"<h1>Latest posts</h1><ul>{links}</ul>{more}"

    def post(self, number: int) -> str:
        if number in self.taken_down:
            return '<h1>Not found</h1><form method="post"><button>Post it again · 再投稿する</button></form>'
        return (
            f'<h1>Post {number}</h1><img src="/files/{number}" alt="" style="max-width:100%">'
            '<form method="post"><p><button>Take it down, as a host would · 運営者として削除する</button>'
            "</form>"
            '<a href="/">All posts</a>'
        )


class _Handler(BaseHTTPRequestHandler):
    server: PracticeSite
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _route(self) -> tuple[str, int]:
        found = re.fullmatch(
            r"/(pages|posts|files)/([0-9]{1,6})", "/pages/0" if self.path == "/" else self.path
        )
        return (found[1], int(found[2])) if found and int(found[2]) < len(self.server.pictures) else ("", 0)

    def do_GET(self) -> None:
        kind, number = self._route()
        gone = number in self.server.taken_down
        if kind == "pages":
            self._page(HTTPStatus.OK, self.server.listing(number))
        elif kind == "posts":
            self._page(HTTPStatus.NOT_FOUND if gone else HTTPStatus.OK, self.server.post(number))
        elif kind == "files" and not gone:
            self._send(HTTPStatus.OK, self.server.pictures[number], {"Content-Type": "image/jpeg"})
        else:
            self._page(HTTPStatus.NOT_FOUND, "<h1>Not found</h1>")

    def do_POST(self) -> None:
        kind, number = self._route()
        if kind == "posts":
            self.server.taken_down ^= {number}
        self._send(HTTPStatus.SEE_OTHER, b"", {"Location": f"/posts/{number}", "Connection": "close"})

    def _page(self, status: HTTPStatus, body: str) -> None:
        self._send(status, _FRAME.format(body).encode(), {"Content-Type": "text/html; charset=utf-8"})

    def _send(self, status: HTTPStatus, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, so that the terminal keeps showing the sign-ins."""
