"""The one file that an image host's viewer page is for, among its logos, advertisements and other uploads."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from matching.crawl.extraction.normalisation import kind_by_name, normalise
from matching.crawl.extraction.pages.elements import TreeReader
from matching.crawl.extraction.pages.furniture import Furniture, link_around
from matching.crawl.extraction.results import Found, MediaKind

_MAIN = re.compile(r"main|full|original|view|zoom|^(?:the)?(?:image|img|pic|picture|photo)$", re.I)
_SMALL = re.compile(r"thumb|small|/th?/|[._-](?:t|th|s|md)\.\w+$", re.I)
_WORDS = re.compile(r"[A-Za-z0-9]+")
_COMMON = re.compile(
    r"jpe?g|png|gif|webp|mp4|html?|php|view|viewer|show|images?|img|photos?|pics?|id|[a-z]", re.I
)


def main_file(tree: LexborHTMLParser, url: str, base: str, found: TreeReader) -> Found | None:
    by_url = found.media
    merits = dict.fromkeys((each.url for each in by_url.values() if each.content), 1.0)
    furniture = Furniture()
    for node in tree.css("img"):
        for address in _addresses(node, base):
            if address in merits:
                merits[address] = _in_layout(node, url, base, furniture)
    for tag in tree.css("meta[property='og:image' i], meta[name='twitter:image' i], link[rel=image_src i]"):
        address = normalise(tag.attributes.get("content") or tag.attributes.get("href") or "", base)
        if address in by_url and address and (address in merits or _shares_name(address, url)):
            merits[address] = max(merits.get(address, 0), 1) + 2
    for address in merits:
        is_video = by_url[address].kind is MediaKind.VIDEO and found.has_video
        merits[address] += 3 * _shares_name(address, url) + 10 * is_video - 2.5 * bool(_SMALL.search(address))
    best = max(merits, key=merits.__getitem__, default=None)
    return Found(best, by_url[best].kind) if best and merits[best] > -2 else None


def _addresses(image: LexborNode, base: str) -> Iterator[str | None]:
    """The picture's own, and that of a file which it links to."""
    for value in filter(None, image.attributes.values()):
        yield from (normalise(part, base) for part in value.split()[:20] if "." in part or "/" in part)
    yield normalise(link_around(image) or "", base)


def _in_layout(image: LexborNode, url: str, base: str, furniture: Furniture) -> float:
    link = normalise(link_around(image) or "", base)
    if image in furniture or (
        link and link != url and not kind_by_name(link) and not _shares_name(link, url)
    ):
        return -10
    nodes = filter(None, (image, image.parent))
    names = [
        name for node in nodes for key in ("id", "class") for name in (node.attributes.get(key) or "").split()
    ]
    width = image.attributes.get("width") or ""
    size = min(int(width), 1000) / 1000 if width.isdecimal() and len(width) < 6 else 0.5
    return 1 + 2 * any(map(_MAIN.search, names)) + size


def _shares_name(file: str, viewer: str) -> bool:
    own = [word for word in _WORDS.findall(viewer.split("/", 3)[3]) if not _COMMON.fullmatch(word)]
    return bool(own) and own[-1] in _WORDS.findall(file.split("/", 3)[3])
