"""The part after "#", which no server is sent: a route, a locker's key, or a place on the page."""

import re

# A word, a numbered post, a time in a video, quoted text or a heading that is not in Latin letters.
_PLACE = re.compile(r"[a-z_-]{0,40}|[A-Za-z_-]{0,20}=?[\d.,_-]{1,24}s?|:~:.*|.*(?:%[C-F]|[^\x00-\x7f]).*")
# Our own name for a picture that is written into its page as a `data:` address.
_INLINE = re.compile(r"inline-[0-9a-f]{24}")


def is_inline(url: str) -> bool:
    return _INLINE.fullmatch(url.partition("#")[2]) is not None


def has_route(url: str) -> bool:
    """Whether the fragment names the post, so that the address without it is the whole site's."""
    return url.partition("#")[2].startswith(("/", "!"))


def has_key(url: str) -> bool:
    """Whether the page's script may need the fragment to show anything."""
    return not has_route(url) and not is_inline(url) and not _PLACE.fullmatch(url.partition("#")[2])


def without_anchor(url: str) -> str:
    """The address of the whole page: without its fragment, unless that is a route."""
    return url if has_route(url) else url.partition("#")[0]
