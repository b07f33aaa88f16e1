"""Addresses as boards give them: among words, and behind jump pages."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from protection.core import links
from protection.core.links import domains, wrappers

MAX_JUMPS = 3
# Posters drop the first letters of "http" so that the board does not make a link of it.
_MENTION = re.compile(r"tps?://|ｔｐｓ?：／／")


def site_of(url: str) -> str:
    """Who runs it: the registered domain, or a bare address with its port."""
    parts = urlsplit(url)
    return parts.netloc if domains.is_address(parts.hostname or "") else domains.site_of(parts.hostname or "")


def mentions_one(text: str) -> bool:
    return _MENTION.search(text) is not None


def in_words(text: str) -> Iterator[str]:
    for line in filter(mentions_one, text.splitlines()):
        for link in links.find(line):
            if _MENTION.search(link.typed):
                yield from filter(None, dict.fromkeys((link.url, link.file)))


def behind(url: str) -> str | None:
    """Where a jump page leads, if this is one."""
    target = None
    for _ in range(MAX_JUMPS):
        try:
            inner = wrappers.unwrap(target or url)
        except ValueError:
            break
        if inner is None:
            break
        target = inner.file or inner.url
    return target
