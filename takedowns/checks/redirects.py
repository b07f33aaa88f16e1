"""What it means that an address led to another."""

import re
from urllib.parse import unquote, urlsplit

from matching.interface import signed_again
from protection.core.links import is_inline
from takedowns.checks.fetching import Fetched, is_home

_PARTS = re.compile(r"[\W_]+")


def to_another_name(file: Fetched) -> bool:
    """Hosts send requests for a deleted picture to one of their own, which must not be taken for the item."""
    if file.response is None or file.url.partition("#")[0] == file.landed or is_inline(file.url):
        return False
    asked, landed = urlsplit(file.url), urlsplit(file.landed)
    names = {_stem(asked.path), *(_stem(pair.partition("=")[2]) for pair in asked.query.split("&"))}
    parts = {
        _stem(landed.path),
        *(part for part in _PARTS.split(unquote(landed.path).lower()) if len(part) > 3),
    }
    # A plain word may be a folder that both happen to have.
    is_same = _stem(asked.path) == _stem(landed.path) or any(
        name in parts and (name == _stem(landed.path) or _is_unique(name)) for name in names if name
    )
    return not is_same


def new_address(url: str, landed: str) -> str:
    """Where the page is now, unless that is the site's home or only another spelling of its address."""
    is_same = _plain(landed) == _plain(url) or signed_again(landed, url)
    return "" if is_same or (is_home(landed) and not is_home(url)) else landed


def _stem(path: str) -> str:
    name = unquote(path).rstrip("/").rpartition("/")[2].lower()
    return name.rpartition(".")[0] or name


def _is_unique(name: str) -> bool:
    return len(name) > 8 or any(map(str.isdigit, name))


def _plain(url: str) -> str:
    return url.partition("#")[0].partition("://")[2].removeprefix("www.").rstrip("/")
