"""Whether a page is there to play a video, and which videos are only previews of others."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from matching.crawl.extraction.normalisation import kind_by_name
from matching.crawl.extraction.pages.furniture import Furniture, link_around

_HINTS = ("layer", "LAYER", "<video", "<VIDEO", "video-js", "plyr")
_PLAYERS = "video, video-js, [id*=player i], [class*=player i], .video-js, .plyr"
# Not `players`, `player-name` or `multiplayer`.
_NAME = re.compile(
    r"(?:\w+[-_]|video|jw|d|art|xg|flow|my|main|media|movie)?player"
    r"(?:[-_]?(?:\d+|box|wrap|wrapper|holder|container|area))?|video-js|plyr",
    re.I,
)
_PREVIEW = re.compile(r"preview|trailer|teaser|thumb|preroll|[/_]ads?[/_.]", re.I)


def is_preview(url: str) -> bool:
    return _PREVIEW.search("/" + url.split("/", 3)[3]) is not None


def is_own_video(url: str, node: LexborNode, furniture: Furniture) -> bool:
    return not is_preview(url) and _is_in_place(node, furniture)


def has_player(tree: LexborHTMLParser, text: str, furniture: Furniture) -> bool:
    """One that holds a frame does not count: the frame is a page of its own."""
    if not any(hint in text for hint in _HINTS):
        return False
    return any(
        _is_named_so(node) and _is_in_place(node, furniture) and not node.css_first("iframe[src]")
        for node in tree.css(_PLAYERS)
    )


def _is_named_so(node: LexborNode) -> bool:
    names = f"{node.attributes.get('id') or ''} {node.attributes.get('class') or ''}".split()
    return node.tag in ("video", "video-js") or any(map(_NAME.fullmatch, names))


def _is_in_place(node: LexborNode, furniture: Furniture) -> bool:
    link = (link_around(node) or "").strip()
    leads_away = link and not link.startswith(("#", "javascript:")) and not kind_by_name(link)
    return not leads_away and node not in furniture
