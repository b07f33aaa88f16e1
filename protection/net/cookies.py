"""The cookies of one visit, sent back by the rules that a browser keeps."""

import json
from collections.abc import Callable, Iterable
from email.message import Message
from http.cookiejar import Cookie, CookieJar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from protection.net.responses import Headers

# Servers refuse a longer header, so no site depends on more.
MAX_BYTES = 8192
# What a cookie is stored as. These are also the names that Chromium's driver uses.
FIELDS = ("name", "value", "domain", "path", "secure")


class Cookies:
    """`standing` gives, for an address, the cookies that the visitor came with."""

    def __init__(self, standing: Callable[[str], str] = lambda _url: "") -> None:
        self.standing = standing
        self._jar = CookieJar()

    def header_for(self, url: str, given: str = "") -> str:
        request = Request(url)
        if len(self._jar):
            self._jar.add_cookie_header(request)
        pairs = f"{self.standing(url)};{given};{request.get_header('Cookie', '')}".split(";")
        return "; ".join({pair.partition("=")[0]: pair for pair in map(str.strip, pairs) if pair}.values())

    def take(self, url: str, headers: Headers) -> None:
        if lines := headers.all("set-cookie"):
            message = Message()
            for line in lines:
                message["Set-Cookie"] = line
            answer: Any = SimpleNamespace(info=lambda: message)
            self._jar.extract_cookies(answer, Request(url))

    def listed(self) -> list[dict[str, Any]]:
        rows, room = [], MAX_BYTES
        for cookie in self._jar:
            if (room := room - len(cookie.name) - len(cookie.value or "") - len(cookie.path)) < 0:
                break
            rows.append({name: getattr(cookie, name) for name in FIELDS} | {"value": cookie.value or ""})
        return rows

    def add(self, listed: Iterable[dict[str, Any]]) -> None:
        for row in listed:
            name, value, domain, path, secure = (row[field] for field in FIELDS)
            shared = domain.startswith(".")
            scope = (domain, shared, shared, path, True)
            self._jar.set_cookie(
                Cookie(0, name, value, None, False, *scope, secure, None, True, None, None, {})
            )

    def dump(self) -> str:
        return json.dumps(rows, separators=(",", ":")) if (rows := self.listed()) else ""

    def load(self, dumped: str) -> None:
        self.add(json.loads(dumped) if dumped else ())
