"""Mail filters and jump pages, known by their shape: a list of their hosts would never be complete."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import SplitResult, quote_from_bytes, unquote, unquote_to_bytes, urlsplit

from protection.core.links.domains import is_host, site_of

_JUMP = (
    "url|l|r|rd|redir|redirect|redirector|redirection|jump|jump_to|away|out|outgoing|outbound|go|goto|link"
    "|linkout|linkfilter|click|track|exit|leave|leaving|external|external-link|cushion|bounce|deref|dereferrer"
)
_JUMP_PATH = re.compile(
    rf"(?:/(?:{_JUMP})(?:\.\w{{2,4}})?|/ck/a|/clicktime/v\d/query|/safelinks\.html)/?$", re.I
)
_JUMP_HOST = re.compile(rf"(?:{_JUMP}|lm|links|href|ime)\.")
_FILTER_HOST = re.compile(r"safelink|urldefense|linkprotect|secure-web|(?:^|\.)protection\.")
# Not `next`, `return` or `ref`: those say where a visitor goes afterwards, or came from.
_TARGET_NAME = re.compile(
    r"url|uri|u|q|a|to|go|goto|link|href|target|dest|destination|out|jump|(?:redirect|target|dest|jump)_?(?:url|to)?",
    re.I,
)
# What a filter adds about the person who got the mail.
_RECIPIENT = re.compile(r"(?:^|&)sdata=|\w(?:@|%40|%2540)[\w-]+\.\w")
_ADDRESS = re.compile(r"https?://", re.I)
_ENCODED_ADDRESS = re.compile(r"https?(?::|%(?:25)?3a)(?:/|%(?:25)?2f){2}", re.I)
_BASE64_ADDRESS = re.compile(r"(?:a1)?(aHR0c[\w+/-]+)=*", re.ASCII)
_BARE_ADDRESS = re.compile(r"([a-z0-9.-]+\.[a-z]+)(?:[/?]|$)", re.I)
_PROOFPOINT_3 = re.compile(r"https?://[^/]++/v3/__(?P<url>.+?)__;(?P<taken>[\w-]*)!", re.ASCII)
_BASE64_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_IN_PATH = re.compile(
    r"/RU=(?P<search>[^/]+)/RK=|^/(?:amp|c)/s/(?P<amp>.+)|/(?P<last>https?(?::|%3a).+)", re.I
)
_PRINTABLE = bytes(range(0x21, 0x7F))


@dataclass(frozen=True)
class Wrapped:
    url: str
    # False where the outer address may be a page in its own right, such as a viewer.
    certain: bool = True
    file: str = ""


def unwrap(url: str) -> Wrapped | None:
    """Takes one layer off an address in its one spelling."""
    if filtered := _PROOFPOINT_3.match(url):
        return Wrapped(_proofpoint(filtered["url"], filtered["taken"]))
    parts = urlsplit(url)
    found = _in_path(parts) or _in_query(parts)
    if found and parts.fragment and "#" not in found.url:
        # A browser carries the fragment through a redirect.
        return Wrapped(f"{found.url}#{parts.fragment}", found.certain, found.file)
    return found


def _in_path(parts: SplitResult) -> Wrapped | None:
    host, query = parts.hostname or "", f"?{parts.query}" if parts.query else ""
    found = _IN_PATH.search(parts.path)
    if found is None:
        bare = _bare(parts.path[1:] + query) if host.startswith(("ime.", "jump.")) else ""
        return Wrapped(bare) if bare else None
    if found["search"]:
        target = _decoded(found["search"])
    elif found["amp"]:
        target = _bare(found["amp"] + query)
    elif _is_jump(host, parts.path[: found.start()]):
        target = _decoded(found["last"]) + query
    else:
        return None
    return Wrapped(target) if _ADDRESS.match(target) else None


def _in_query(parts: SplitResult) -> Wrapped | None:
    host, query = parts.hostname or "", parts.query
    if not query:
        return None
    is_jump = _is_jump(host, parts.path)
    if whole := _decoded(query) or (_bare(query, "http") if is_jump else ""):
        return Wrapped(whole, is_jump or parts.path == "/")
    values = {name: value for name, _, value in (pair.partition("=") for pair in query.split("&"))}
    if (page := _decoded(values.get("imgrefurl", ""))) and (file := _decoded(values.get("imgurl", ""))):
        return Wrapped(page, file=file)
    for name, value in values.items():
        if not (is_jump or _TARGET_NAME.fullmatch(name)):
            continue
        if _ADDRESS.match(value) and "=" in value:  # not encoded, so the parameters after it are its own
            value = query[query.index(value) :]
        if target := _decoded(value):
            if (is_jump and _TARGET_NAME.fullmatch(name)) or _RECIPIENT.search(query.replace(value, "")):
                return Wrapped(target)
            is_elsewhere = site_of(re.split("[/:?#]", target)[3].lower()) != site_of(host)
            return Wrapped(target, certain=False) if is_elsewhere and name != "q" else None
    return None


def _is_jump(host: str, path: str) -> bool:
    if _FILTER_HOST.search(host) or _JUMP_PATH.search(path):
        return True
    return path in ("", "/") and _JUMP_HOST.match(host) is not None


def _decoded(value: str) -> str:
    """The address that a value holds, in any of the usual encodings, or nothing."""
    if value.startswith(("http-3A__", "https-3A__")):  # Proofpoint's second format
        value = value.replace("-", "%").replace("_", "/")
    if encoded := _BASE64_ADDRESS.fullmatch(unquote(value)):
        with suppress(ValueError):
            value = quote_from_bytes(base64.urlsafe_b64decode(encoded[1] + "=="), _PRINTABLE)
    if not _ENCODED_ADDRESS.match(value):
        return ""
    if _ADDRESS.match(value) and ("=" in value or not re.search("%(?:3[DF]|2[35])", value, re.I)):
        return value
    for _layer in range(2):
        # As bytes, since the target's own query may be in Shift_JIS.
        value = quote_from_bytes(unquote_to_bytes(value), _PRINTABLE)
        if _ADDRESS.match(value):
            break
    return value


def _bare(text: str, scheme: str = "https") -> str:
    found = _BARE_ADDRESS.match(text)
    return f"{scheme}://{text}" if found and is_host(found[1].lower()) else ""


def _proofpoint(url: str, taken: str) -> str:
    """It puts "*" for a character, or "**" and a count for several, and lists them in Base64 at the end."""

    def put_back(gap: re.Match[str]) -> str:
        count = _BASE64_DIGITS.index(gap[1]) + 2 if gap[1] else 1
        return "".join(next(characters, "\ufffd") for _ in range(count))

    try:
        characters = iter(base64.urlsafe_b64decode(f"{taken}==").decode())
    except ValueError:
        characters = iter("")
    return re.sub(r"^(https?:)/(?!/)", r"\1//", re.sub(r"\*(?:\*([\w-]))?", put_back, url))
