"""Pages that only send their visitor on."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

# A longer wait is a slide show or a session's end, unless the page has nothing else to offer.
LONGEST_WAIT_SECONDS = 30
# A longer script is left to the browser.
SCRIPT_CHARACTERS = 400

_REFRESH = re.compile(r"\s*(\d{0,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.I)
_BY_SCRIPT = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*(["'])([^"'\n]+)\1\s*(?:[;)},\n]|$)"""
)
_CONDITION = re.compile(r"\bif\b|confirm|click|submit|function\s+\w|\?\s|&&")
_SAYS_MOVED = re.compile(
    r"(?:has|have|was|been) moved|moved (?:to|here)|new (?:address|url)|移転|引っ?越", re.I
)


def refresh_target(value: str, *, thin: bool = True) -> str | None:
    """Of a Refresh header, or the tag that stands for one."""
    found = _REFRESH.match(value)
    return found[2] if found and (thin or int(found[1] or 0) <= LONGEST_WAIT_SECONDS) else None


def by_refresh(tree: LexborHTMLParser, *, thin: bool) -> str | None:
    for tag in tree.css("meta[http-equiv=refresh i]"):
        if not (tag.parent and tag.parent.tag == "noscript"):
            return refresh_target(tag.attributes.get("content") or "", thin=thin)
    return None


def by_script(tree: LexborHTMLParser) -> str | None:
    scripts = [script.text().strip() for script in tree.css("script")]
    for script in (*scripts, (tree.body and tree.body.attributes.get("onload")) or ""):
        is_plain = len(script) <= SCRIPT_CHARACTERS and not _CONDITION.search(script)
        if is_plain and (found := _BY_SCRIPT.search(script)):
            return found[2].replace("\\/", "/")
    return None


def by_words(text: str, links: Iterable[str]) -> str | None:
    """A notice of removal to a new address, with that as its only link to anything but a home page."""
    deep = [url for url in links if url.split("/", 3)[3]] if _SAYS_MOVED.search(text) else []
    return deep[0] if len(deep) == 1 else None
