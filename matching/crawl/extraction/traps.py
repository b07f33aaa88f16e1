"""Addresses that a site makes up without end, and the shapes by which we know pages of one kind."""

import re
from collections import Counter
from datetime import UTC, datetime
from urllib.parse import urlsplit

# Each is well above what real sites use.
MAX_PAGE_URL_LENGTH = 2048
MAX_SEGMENTS = 24
MAX_REPEATS = 3
MAX_PARAMETERS = 16
MAX_SHAPE_LENGTH = 120
FIRST_YEAR = 1990

_YEAR = re.compile(
    r"[?&](?:year|yr)=(\d{4})\b|[?&](?:month|date|day|ym)=(\d{4})[-/]\d|/cal[a-z]*/(\d{4})[-/]\d\d?\b"
)
_WORD = re.compile(r"[A-Za-z_]{1,20}(?:\.[a-z]{2,5})?")


def looks_endless(url: str) -> bool:
    parts = urlsplit(url)
    segments = [segment for segment in parts.path.split("/") if segment]
    words = [segment for segment in segments if not segment.isdigit()]
    if (
        len(url) > MAX_PAGE_URL_LENGTH
        or len(segments) > MAX_SEGMENTS
        or parts.query.count("&") >= MAX_PARAMETERS
        or (len(words) > MAX_REPEATS and max(Counter(words).values()) > MAX_REPEATS)
    ):
        return True
    dated = _YEAR.search(url)
    return bool(dated and not FIRST_YEAR <= int("".join(dated.groups(""))) <= datetime.now(UTC).year + 1)


def shape(url: str) -> str:
    """`/posts/12?page=3` and `/posts/hello?page=4` are both `/posts/*?page`."""
    parts = urlsplit(url)
    first, *rest = parts.path.strip("/").split("/")
    # A lone word is as likely a post's name as a section's, unless it takes parameters.
    named = not first or (_WORD.fullmatch(first) and (rest or parts.query))
    names = {pair.partition("=")[0] for pair in parts.query.split("&") if pair}
    query = "&".join(sorted({name if _WORD.fullmatch(name) else "*" for name in names}))
    path = "/" + "/".join([first if named else "*", *"*" * len(rest)])
    return (f"{path}?{query}" if query else path)[:MAX_SHAPE_LENGTH]
