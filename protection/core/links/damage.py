"""Signs that an address is not the one that was copied."""

import re
from urllib.parse import unquote_to_bytes, urlsplit

from protection.core.links.domains import is_host
from protection.core.links.link import LinkFault

_PASSWORD = re.compile(r"\w+://[^/?#]*@")
# Chat programs and forums shorten what they show.
_SHORTENED = re.compile(r"(?:…|%E2%80%A6)$|[!-~]…|/\.\.\.|(?:%[0-9a-f]{2}|[?&=/])%[0-9a-f]?$", re.I)
_UNREADABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
# Dots inside a path, a mail's own encoding, and UTF-8 that was read as a Western or a Russian encoding.
_SUSPECT = re.compile(r"\.\.\.|=3D|â€|вЂ|ã[‚ƒ]")


def fault_in(typed: str, url: str | None) -> LinkFault | None:
    """`url` is its one spelling, if it has one."""
    if _PASSWORD.match(typed):
        return LinkFault.PASSWORD
    if _SHORTENED.search(typed):
        return LinkFault.CUT_SHORT
    if url is None or _UNREADABLE.search(typed):
        return LinkFault.MALFORMED
    parts = urlsplit(url)
    host = parts.hostname or ""
    if not is_host(host) and (host.rpartition(".")[2].isdigit() or not ("." in host or parts.port)):
        return LinkFault.MALFORMED
    return LinkFault.CUT_SHORT if _ends_inside_a_character(url) else None


def is_suspect(typed: str, url: str) -> bool:
    """Whether it is probably mistyped, though a real address could look like this."""
    host = urlsplit(url).hostname or ""
    return _SUSPECT.search(typed) is not None or ("." in host and not is_host(host))


def _ends_inside_a_character(url: str) -> bool:
    if url[-3:-2] != "%":
        return False
    sent = unquote_to_bytes(url)
    try:
        sent.decode()
    except UnicodeDecodeError as error:
        # A word in Shift_JIS or EUC-JP is not UTF-8 from its first character on.
        return error.reason == "unexpected end of data" and not sent[: error.start].isascii()
    return False
