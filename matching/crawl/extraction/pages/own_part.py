"""Cuts a page down to what was posted on it, without what the site puts around that."""

import re
from collections.abc import Container, Iterable, Iterator
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from matching.crawl.extraction.links import outward
from matching.crawl.extraction.normalisation import ending, kind_by_name, normalise
from matching.crawl.extraction.pages import posts
from matching.crawl.extraction.pages.furniture import is_furniture, names_of
from protection.core import links

_BESIDE = re.compile(
    r"(?!(?:has|with|no|tag|category)[-_])(?:[\w-]*[-_])?"
    r"(?:related\w*|recommend\w*|ranking|popular|pickup|avatar|signature|promo|adsbygoogle)(?:[-_][\w-]*)?"
    r"|(?:side(?:bar)?|ads?|banner|widget)[-_][\w-]+",
    re.I,
)
_ONE_FILE = re.compile(r"attachment|photo|image|img|picture|full|zoom|original", re.I)
_LOCKER_PATH = re.compile(r"/(?:files?|f|d|dl|downloads?|folder)(?:/|\.\w+\?)[^/]", re.I)
_LOCKER_WORDS = re.compile(r"download|\bdl\b|ダウンロード|\.(?:zip|rar|7z)\b", re.I)
_ARCHIVES = ("zip", "rar", "7z")
_PICTURES = "img, picture, video"


def remove(nodes: Iterable[LexborNode]) -> None:
    """They are only unlinked, since one may lie inside another."""
    for node in list(nodes):
        node.decompose(recursive=False)


def _keep_only(tree: LexborHTMLParser, post: list[LexborNode]) -> None:
    remove(tree.css("head > :not(base, meta[name=referrer])"))
    if not post:
        remove(tree.body.iter(include_text=True) if tree.body else ())
    while post and post[0].tag != "body" and (parent := post[0].parent) is not None:
        kept = {node.mem_id for node in post}
        remove(node for node in parent.iter(include_text=True) if node.mem_id not in kept)
        post = [parent]


def _is_beside(node: LexborNode) -> bool:
    if node.tag == "header" and node.parent is not None and node.parent.tag == "article":
        return False  # it holds the post's leading picture
    if is_furniture(node):
        return not node.css_first("main")  # the layout, named after its side bar
    return any(map(_BESIDE.fullmatch, names_of(node))) and not node.css_first("main, h1, aside")


def _is_for_one_file(link: str, url: str) -> bool:
    """Whether a link on the same site opens one of this page's pictures, and not another post."""
    target, here = (each.split("/", 3)[3].rstrip("/") for each in (link, url))
    is_below = bool(here) and target.startswith((f"{here}/", f"{here}?", f"{here}&"))
    return target == here or is_below or bool(_ONE_FILE.search(target) and not _ONE_FILE.search(here))


def _leads_away(link: LexborNode, target: str, url: str, base: str) -> bool:
    if outward.site_of(target) == outward.site_of(url):
        return not _is_for_one_file(target, url)
    # An image host's thumbnail lies on the host that it links to.
    values = (
        value for image in link.css("img") for value in image.attributes.values() if value and "//" in value
    )
    shown = filter(None, (normalise(value, base) for value in values))
    return not urlsplit(target).path.strip("/") or outward.site_of(target) not in map(outward.site_of, shown)


def cut_down(tree: LexborHTMLParser, url: str, anchor: str, base: str) -> str:
    """Changes the tree. Gives the markup of the thumbnails that it took out as leading to other pages."""
    if (post := posts.pointed_at(tree, url, anchor)) is not None:
        _keep_only(tree, post)
    kept = {node.mem_id for first in (post or ())[:1] for node in _around(first)}
    remove_furniture(tree, kept)
    teasers, thumbnails = teasers_and_thumbnails(tree, url, base)
    markup = "".join(link.html or "" for link in teasers)
    remove([*teasers, *thumbnails])
    return markup


def remove_furniture(tree: LexborHTMLParser, kept: Container[int] = ()) -> None:
    remove(node for node in tree.css("body *") if node.mem_id not in kept and _is_beside(node))


def teasers_and_thumbnails(
    tree: LexborHTMLParser, url: str, base: str
) -> tuple[list[LexborNode], list[LexborNode]]:
    """The links whose pictures stand for other pages, and the pictures that stand for a linked file."""
    teasers, thumbnails = [], []
    for link in tree.css("a[href]"):
        target = link.css_first(_PICTURES) and normalise(link.attributes["href"] or "", base)
        if target and kind_by_name(target):
            thumbnails += link.css(_PICTURES)  # the file itself is what counts
        elif target and _leads_away(link, target, url, base):
            teasers.append(link)
    return teasers, thumbnails


def _around(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _is_locker(link: str, words: str, url: str) -> bool:
    if kind_by_name(link):
        return False
    is_elsewhere = outward.site_of(link) != outward.site_of(url) and urlsplit(link).path.strip("/") != ""
    is_like_one = links.has_key(link) or _LOCKER_PATH.search(link) or _LOCKER_WORDS.search(words)
    return ending(link) in _ARCHIVES or bool(is_elsewhere and is_like_one)


def lockers(tree: LexborHTMLParser, url: str, base: str, words: str) -> tuple[str, ...]:
    """Links to archives and to the pages of file lockers, with the key that some carry after `#`."""
    found = [(link, "") for link in outward.in_words(words)]
    for node in tree.css("a[href]"):
        href = (node.attributes["href"] or "").strip()
        if link := links.canonical(href) if "//" in href else normalise(href, base):
            found.append((outward.behind(link) or link, node.text()))
    return tuple(dict.fromkeys(link for link, label in found if _is_locker(link, label, url)))
