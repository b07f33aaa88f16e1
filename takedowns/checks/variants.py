"""The other sizes of a picture that publishing software keeps beside it, whether or not a page shows them."""

import re
from collections.abc import Iterable

MAX_VARIANTS = 24
# WordPress's: scaled down, turned, edited, and cut to a size.
_SUFFIXES = re.compile(r"(?:-scaled|-rotated|-e\d{13}|-\d{2,4}x\d{2,4})*$")
_ADDED = ("", "-scaled", "-rotated", "-150x150")
_NAME = re.compile(r"(https?://.+/[^/]+?)(\.(?:jpe?g|png|gif|webp|avif))(?:\.webp)?", re.I)


def of(url: str, seen: Iterable[str] = ()) -> list[str]:
    """Those that are guessed, and those among the addresses `seen` on its page."""
    if (name := _parts(url)) is None:
        return []
    stem, ending = name
    guessed = [f"{stem}{suffix}{ending}" for suffix in _ADDED]
    listed = [each for each in seen if _parts(each) == name]
    return [each for each in dict.fromkeys([*guessed, *listed]) if each != url][:MAX_VARIANTS]


def _parts(url: str) -> tuple[str, str] | None:
    found = _NAME.fullmatch(url.partition("?")[0])
    return (_SUFFIXES.sub("", found[1]), found[2]) if found else None
