"""What a child process can be asked. Each takes a body and JSON's values, and gives JSON's values."""

import functools
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from matching.crawl.extraction.charsets import decode
from matching.crawl.extraction.markup import parse, readable_text
from matching.crawl.extraction.pages import contacts, post_contents
from matching.crawl.extraction.reading import read
from matching.crawl.extraction.results import Purpose, UnreadableDocument
from matching.crawl.extraction.sandbox import codec
from matching.crawl.extraction.sniffing import BodyFormat, sniff

_parsed: Callable[[bytes], LexborHTMLParser] = functools.lru_cache(maxsize=1)(
    lambda body: parse(body.decode())
)


def _read(body: bytes, content_type: str, url: str, policy: str, purpose: str) -> Any:
    return codec.extraction_values(read(body, content_type, url, policy, Purpose(purpose)))


def _plan(body: bytes, url: str) -> Any:
    from matching.crawl.extraction.playlists import plan_dash, plan_hls  # slow to import, and seldom needed

    return codec.plan_values((plan_dash if sniff(body) is BodyFormat.DASH else plan_hls)(body, url))


def _select(body: bytes, selector: str, attribute: str | None, most: int, characters: int) -> Any:
    tree, began, values = _parsed(body), time.process_time(), []
    try:
        nodes = tree.css(selector)
    except SelectolaxError:
        raise UnreadableDocument("bad_selector") from None
    for node in nodes[:most]:
        if value := node.text() if attribute is None else node.attributes.get(attribute):
            values.append(value)
            if (characters := characters - len(value)) < 0:
                break
    return values, time.process_time() - began


def _contacts(body: bytes, content_type: str, url: str, merit: int) -> Any:
    return asdict(contacts.read(parse(decode(body, content_type, url)[0]), url, merit))


def _text(body: bytes, content_type: str, url: str) -> Any:
    return [readable_text(decode(body, content_type, url)[0])]


def _posts(body: bytes, content_type: str, url: str) -> Any:
    text, encoding = decode(body, content_type, url)
    return codec.posts_values(post_contents.read(text, url, encoding))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "read": _read,
    "plan": _plan,
    "select": _select,
    "contacts": _contacts,
    "text": _text,
    "posts": _posts,
}
