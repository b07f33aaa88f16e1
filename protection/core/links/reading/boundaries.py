"""Where each address starts and ends in plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from protection.core.links.domains import is_host
from protection.core.links.files import ENDING, ends_as_a_file
from protection.core.links.reading import sentences
from protection.core.links.spelling import MAX_URL_LENGTH

_DOMAIN = r"[a-z0-9-]{1,63}+(?:\.[a-z0-9-]{1,63}+){1,8}+"
_START = re.compile(
    r"(?P<scheme>https?://)"
    # Another scheme, or a mistyped one. It is reported, not passed over.
    r"|(?P<broken>blob:https?://|(?<![a-z])(?:[a-z]{0,12}+(?<!http)(?<!https)://"
    r"|h?ttps?(?::/?|[;:]?//|: //)(?=[\w/])))"
    rf"|(?<![a-z0-9@./:_%=\\-])(?P<bare>{_DOMAIN})(?![@_])",
    re.I | re.ASCII,
)
_JAPANESE_HOST = re.compile(r"\s*+([^\W\x00-\x7f]++(?:\.[\w-]++)++)(?::\d+)?(?:[/?#]\S*+)?\s*+")
_CLOSERS = dict(zip(")]}）］】」』〉》〕｝", "([{（［【「『〈《〔｛", strict=True))
_NEXT = r"[hH][tT][tT][pP][sS]?://"
_BREAK = re.compile(
    rf"""(?P<end>[\s<>"`“”„«»‘＜＞＂｜\x00-\x1f]|$)|(?P<next>{_NEXT})"""
    rf"|(?P<bare>(?<=[,;\x80-\U0010ffff]){_DOMAIN}/)"
    rf"|[|'’、。{re.escape(''.join([*_CLOSERS, *_CLOSERS.values()]))}]"
)
# The path of an archive, a proxy or a jump page, after which another address is part of this one.
_CARRIER = re.compile(
    r"/(?:\d{8,14}\w{0,4}|[\d-]{16,}|web|save|fetch|proxy|cache|cdn-cgi|image|newest|redirect|jump|out|go|away)/",
    re.I,
)
_REST_OF_NAME = re.compile(
    rf"(?:[ \u3000]{{1,2}}[^\s<>\":|,;、。]{{1,100}}?){{1,7}}?{ENDING}(?:[?#][!#-;=?-~]++)?(?![a-z0-9/])",
    re.I,
)
_REST_OF_CELL = re.compile(r"[ \u3000]++[\w%][^\n\t]{0,300}+(?=\n|$)")
_REST_AFTER_HOST = re.compile(r" /[!-~]++")
_NEXT_LINE = re.compile(
    r" ?\n[> ]{0,20}+(?P<rest>[\w%&=?/#.~+-][!#-;=?-~]{0,2000}+)(?P<closed>>)?(?=\s|$)", re.ASCII
)
# Mail programs break lines at 72 to 78 characters, some of which are taken by quotation marks.
WRAPPED_FROM = 64


@dataclass(frozen=True)
class Span:
    start: int
    typed: str
    # More than one if it is unclear where the address ends. The likeliest comes first.
    readings: list[str]


def spans(text: str, *, cell: bool = False) -> Iterator[Span]:
    """`cell` says that the text is meant to be an address, so that a space may be part of it."""
    if whole := _JAPANESE_HOST.fullmatch(text):
        # A name in Japanese letters can be told from the words before it only when it stands alone.
        yield Span(whole.start(1), text.strip(), sentences.readings(text.strip()))
        return
    position, indent = 0, len(text) - len(text.lstrip())
    while found := _START.search(text, position):
        start, position = found.span()
        if found["bare"] and not _is_bare_address(text, found):
            continue
        end = _end(text, start, position)
        typed, position = text[start:end], end
        if len(typed) > MAX_URL_LENGTH or found["broken"]:
            yield Span(start, typed, [typed])
            continue
        before = text[max(0, start - 3) : start]
        readings = [_trimmed(each, before) for each in sentences.readings(typed)]
        if len(readings) == 1 and len(readings[0]) >= len(typed.rstrip(".")):
            readings, position = _continued(text, start, end, readings[0], cell=cell and start == indent)
        if len(readings) == 1:
            readings = _glued(readings[0]) or _unclosed(readings[0])
        yield Span(start, text[start:position], list(dict.fromkeys(readings)))


def _is_bare_address(text: str, found: re.Match[str]) -> bool:
    """Among words, a name alone is as likely a file or a missing space, so it needs a path or "www"."""
    name, start, end = found["bare"].lower(), found.start(), found.end()
    if not is_host(name):
        return False
    if name.startswith("www.") or re.match(r"(?::\d+)?(?:/|[?#]\w)", text[end : end + 8]):
        return True
    alone = re.search(r"(?:^|\n)\W*$", text[max(0, start - 8) : start]) and re.match(
        r"(?::\d+)?\W*?(?:$|\n)", text[end : end + 12]
    )
    return bool(alone)


def _end(text: str, start: int, position: int) -> int:
    opened = dict.fromkeys(_CLOSERS.values(), 0)
    opener = text[max(0, start - 2) : start].strip()[-1:]
    while (found := _BREAK.search(text, position)) and found["end"] is None:
        mark, at, position = found[0], found.start(), found.end()
        if found["next"]:
            if text[at - 1] not in "=/?#:+_&-" and not text.endswith("%20", 0, at):
                return at
        elif found["bare"]:
            if text.count("/", start, at) > 2 and is_host(mark[:-1]):
                return at
        elif mark in opened:
            opened[mark] += 1
        elif mark in _CLOSERS:
            if not opened[_CLOSERS[mark]]:
                return at
            opened[_CLOSERS[mark]] -= 1
        elif _closes(mark, opener, text[at - 1]):
            return at
        if at - start > MAX_URL_LENGTH:
            return position
    return found.start() if found else len(text)


def _closes(mark: str, opener: str, previous: str) -> bool:
    if mark == "|":
        return opener in ("|", "<")
    if mark in "'’":
        return opener in ("'", "‘")
    return previous.isascii() or previous in _CLOSERS


def _trimmed(token: str, before: str) -> str:
    """Without the punctuation of the sentence around it. An ellipsis stays, as a sign of damage."""
    emphasis = "".join(mark for mark in "_~" if mark in before)
    trimmed = token.rstrip(f".,;:!?'’*|\\、。，．；：・([{{（【「『{emphasis}")
    return f"{trimmed}…" if token.startswith("..", len(trimmed)) else trimmed or token


def _continued(text: str, start: int, end: int, address: str, *, cell: bool) -> tuple[list[str], int]:
    """Its readings, if what follows a space or a line break may belong to it, and where they end."""
    typed = text[start:end]
    if (line := _NEXT_LINE.match(text, end)) and not _is_address(line["rest"]):
        joined = _trimmed(typed + line["rest"], "")
        if line["closed"] and text[start - 1 : start] == "<":
            return [joined], line.end()
        looks_cut = len(typed) >= WRAPPED_FROM or typed[-1] in "-_=&?%"
        if not ends_as_a_file(typed) and (
            looks_cut or re.search(r"[a-z]/|/[a-z]|&\w+=|%[0-9A-F]{2}", line["rest"])
        ):
            return [joined, address], line.end()
    last = typed.partition("://")[2].partition("/")[2].rpartition("/")[2]
    if address == typed and typed.count("/") == 2 and (path := _REST_AFTER_HOST.match(text, end)):
        return [typed + path[0].lstrip(), address], path.end()
    if address != typed or ends_as_a_file(typed) or typed.count("/") < 3:
        return [address], end
    if (name := _REST_OF_NAME.match(text, end)) and not any(map(_is_address, name[0].split())):
        whole, words = typed + name[0], name[0].split()
        is_one_name = (
            last and not last.isdigit() and (cell or len(words) == 1 or re.search(r"\d", words[-1][:-4]))
        )
        is_remark = re.search("[ぁ-ん：][A-Za-z]", name[0])
        return ([whole] if is_one_name and not is_remark else [whole, address]), name.end()
    is_search = "=" in last and not last[-1].isascii()
    if (cell or is_search) and (rest := _REST_OF_CELL.match(text, end)) and last and not last.isdigit():
        words = rest[0].split()
        if not any(map(_is_address, words)):
            whole = typed + rest[0].rstrip()
            is_one_path = len(words) == 1 and re.search(r"[^\d/]/|/[^\d/]", words[0])
            return ([whole] if is_one_path else [whole, address]), rest.end()
    return [address], end


def _is_address(word: str) -> bool:
    found = _START.search(word)
    return found is not None and (not found["bare"] or _is_bare_address(word, found))


def _glued(address: str) -> list[str]:
    """One address straight after another's slash is a second address, or the page that an archive copied."""
    inner = re.search(f"(?<=[/_-]){_NEXT}", address.partition("?")[0])
    if inner is None:
        return []
    first, second = address[: inner.start()], address[inner.start() :]
    return [address] if _CARRIER.search(first) or first.endswith("__") else [address, first, second]


def _unclosed(address: str) -> list[str]:
    """A bracket that is never closed begins a remark, unless the address lost its end."""
    opening = address.rfind("(")
    if opening <= address.rfind(")"):
        closed = re.search(rf"{ENDING}(?=[(\[][^/]*$)|(?<=\w)(?=\[\d{{1,2}}\]$)", address[-200:], re.I)
        return [
            address[: closed.end() - len(address[-200:])]
            if closed and not ends_as_a_file(address)
            else address
        ]
    return [f"{address})", address] if address[opening - 1] == "_" else [address[:opening]]
