"""Undoes what keyboards, editors and cautious people do to an address. Line breaks stay where they are."""

import html
import re

_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    # The joiners belong inside Persian words and emoji, but never beside ASCII.
    "|(?<![^\x00-\x7f])[\u200c\u200d]+|[\u200c\u200d](?![^\x00-\x7f])"
)
# Only with the semicolon: "&copy=1" and "&reg=jp" are parameters.
_ENTITY = re.compile(r"&(?:amp;)*(?:amp|lt|gt|quot|apos|nbsp|#\d{2,5}|#x[0-9a-f]{2,4});", re.I)
_JSON_ESCAPE = re.compile(r"\\u00([2-7][0-9a-f])", re.I)
_BACKSLASH_ESCAPE = re.compile(r"\\([/_*~&#()=-])")

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_WIDE = re.compile("[！-～]")
_WORD = re.compile(r"\S+")
_SCHEME_AND_HOST = re.compile(r"[htxps]{2,5}://[a-z0-9.-]*/?", re.I)
_BARE_HOST = re.compile(r"(?<![a-z0-9./@-])[a-z0-9-]++(?:\.[a-z0-9-]++)++/?", re.I)
# What a Japanese keyboard writes for the hyphen key.
_DASH = re.compile("(?<=[!-~])[ー−‐―](?=[!-~])")

_DEFANGED = (
    (re.compile(r" ?[\[({](?:\.|dot|ドット)[\])}] ?", re.I), "."),
    (re.compile(r"\[(:|://|/)\]"), r"\1"),
    # Japanese boards drop or mask a letter or two, so that an address does not become a link.
    (re.compile(r"(?<![a-z])(?:h[tx*+_★☆●○]{2}|(?:h[_*★☆])?tt|t)p(s?):[/\\]{2}", re.I), r"http\1://"),
    (re.compile(r"(https?:)\\\\", re.I), r"\1//"),
    # Pasted after the scheme that a form had filled in.
    (re.compile(r"https?://(?=https?://)", re.I), ""),
)


def mended(text: str) -> str:
    text = _INVISIBLE.sub("", text)
    text = _ENTITY.sub(_unescaped, text)
    if _WIDE.search(text):
        text = _WORD.sub(_narrowed, text)
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = _BACKSLASH_ESCAPE.sub(r"\1", text)
    for pattern, plain in _DEFANGED:
        text = pattern.sub(plain, text)
    return text


def _unescaped(entity: re.Match[str]) -> str:
    once = re.sub(r"&(?:amp;)+", "&", entity[0], flags=re.I)
    return html.unescape(once).replace("\n", " ")


def _narrowed(found: re.Match[str]) -> str:
    """Only from an address whose start was typed full-width: a real path may hold full-width letters."""
    word = found[0]
    if not _WIDE.search(word):
        return word
    narrow = word.translate(_NARROW)
    for head in (_SCHEME_AND_HOST if "://" in narrow else _BARE_HOST).finditer(narrow):
        if word[head.start() : head.end()] != head[0]:
            return word[: head.start()] + _DASH.sub("-", narrow[head.start() :])
    return word
