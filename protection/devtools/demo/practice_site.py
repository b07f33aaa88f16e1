"""A practice gallery: a real web site on loopback, where a post can be taken down and put back."""

import random
import re
import threading
from collections.abc import Sequence
from datetime import datetime
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from django.utils import timezone

POSTS_A_PAGE = 12
OUTSIDE = "/outside"
_FRAME = (
    '<!doctype html><html lang="{language}"><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width">'
    "<title>Practice gallery</title><body style='font-family:sans-serif;max-width:48rem;margin:1rem auto'>"
    '<header style="background:#fdf0d0;padding:.5rem">Practice gallery · '
    '<span lang="ja">練習用ギャラリー</span></header><main>{body}</main>'
    '<footer><p><a href="/">All posts · 投稿一覧</a> | '
    '<a href="/removal">Removal requests · 削除依頼</a></footer>'
)
_OUTSIDE = (
    '<h1 lang="en">This link leads to a real site</h1>'
    '<p lang="en">The demo opens none. If it was a web form, go back and record it as sent.</p>'
    '<h1 lang="ja">実在のサイトへのリンクです</h1>'
    '<p lang="ja">デモでは開きません。'
    "申請フォームの場合は、元の画面に戻って送付済みとして記録してください。</p>"
)


class PracticeSite(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, pictures: Sequence[bytes], *, name: str = "", language: str = "en") -> None:
        """Sites are told apart by their names. Each under `.localhost` is this machine, on any system."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pictures: list[bytes] = []
        self.fill(pictures)
        self.taken_down: set[int] = set()
        # When a post that was taken down is put up again.
        self.returns: dict[int, datetime | None] = {}
        # For the few posts that have a title, or more pictures than one.
        self.titles: dict[int, str] = {}
        self.more: dict[int, Sequence[bytes]] = {}
        self.language = language
        self.host = f"{name}.localhost" if name else "127.0.0.1"
        self.email = f"abuse@{name or 'gallery'}.localhost"
        self.origin = f"http://{self.host}:{self.server_address[1]}"

    def server_bind(self) -> None:
        """Without `HTTPServer`'s look-up of its own name, which can take many seconds on macOS."""
        TCPServer.server_bind(self)

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, name="gallery", daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A visitor who hangs up is no fault."""

    def fill(self, pictures: Sequence[bytes]) -> None:
        self.pictures += random.Random(0).sample(pictures, len(pictures))

    def publish(self, picture: bytes, *more: bytes, title: str = "") -> str:
        """Gives the address of the picture's post, which is made if there is none."""
        if picture not in self.pictures:
            self.titles[len(self.pictures)], self.more[len(self.pictures)] = title, more
            self.pictures.append(picture)
        return f"{self.origin}/posts/{self.pictures.index(picture)}"

    def file(self, number: int, place: int) -> bytes | None:
        files = [] if self.is_gone(number) else [self.pictures[number], *self.more.get(number, ())]
        return files[place] if place < len(files) else None

    def posts_in(self, text: str) -> set[int]:
        """Those whose page or file the text names."""
        named = re.findall(rf"{re.escape(self.origin)}/(?:posts|files)/([0-9]{{1,6}})", text)
        return set(map(int, named))

    def take_down(self, number: int, until: datetime | None = None) -> None:
        self.returns[number] = until
        self.taken_down.add(number)

    def is_gone(self, number: int) -> bool:
        until = self.returns.get(number)
        return number in self.taken_down and (until is None or timezone.now() < until)

    def listing(self, page: int) -> str:
        first = page * POSTS_A_PAGE
        numbers = range(first, min(first + POSTS_A_PAGE, len(self.pictures)))
        links = "".join(f'<li><a href="/posts/{number}">Post {number}</a>' for number in numbers)
        more = f'<a rel="next" href="/pages/{page + 1}">Next</a>' if numbers.stop < len(self.pictures) else ""
        return f"<h1>Latest posts</h1><ul>{links}</ul>{more}"

    def post(self, number: int) -> str:
        if self.is_gone(number):
            return '<h1>Not found</h1><form method="post"><button>Post it again · 再投稿する</button></form>'
        paths = ["", *(f"/{place}" for place, _ in enumerate(self.more.get(number, ()), 1))]
        pictures = "".join(
            f'<img src="/files/{number}{path}" alt="" style="max-width:100%">' for path in paths
        )
        return (
            f"<h1>{escape(self.titles.get(number) or f'Post {number}')}</h1>{pictures}"
            '<form method="post"><p><button>Take it down, as a host would · 運営者として削除する</button>'
            "</form>"
        )


class _Handler(BaseHTTPRequestHandler):
    server: PracticeSite
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _route(self) -> tuple[str, int, int]:
        if self.path == "/":
            return "pages", 0, 0
        found = re.fullmatch(r"/(pages|posts|files)/([0-9]{1,6})(?:/([0-9]))?", self.path)
        if found and int(found[2]) < len(self.server.pictures):
            return found[1], int(found[2]), int(found[3] or 0)
        return "", 0, 0

    def do_GET(self) -> None:
        kind, number, place = self._route()
        gone = self.server.is_gone(number)
        if kind == "pages":
            self._page(HTTPStatus.OK, self.server.listing(number))
        elif kind == "posts":
            self._page(HTTPStatus.NOT_FOUND if gone else HTTPStatus.OK, self.server.post(number))
        elif kind == "files" and (picture := self.server.file(number, place)):
            self._send(HTTPStatus.OK, picture, {"Content-Type": "image/jpeg"})
        elif self.path == "/removal":
            self._page(HTTPStatus.OK, f"<h1>Removal requests · 削除依頼</h1><p>{self.server.email}</p>")
        elif self.path == OUTSIDE:
            self._page(HTTPStatus.OK, _OUTSIDE)
        else:
            self._page(HTTPStatus.NOT_FOUND, "<h1>Not found</h1>")

    def do_POST(self) -> None:
        kind, number, _place = self._route()
        if kind == "posts" and self.server.is_gone(number):
            self.server.taken_down.discard(number)
        elif kind == "posts":
            self.server.take_down(number)
        self._send(HTTPStatus.SEE_OTHER, b"", {"Location": f"/posts/{number}", "Connection": "close"})

    def _page(self, status: HTTPStatus, body: str) -> None:
        page = _FRAME.format(language=self.server.language, body=body)
        self._send(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})

    def _send(self, status: HTTPStatus, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, so that the terminal keeps showing the sign-ins."""
