"""The posts of a thread, and the one that an address points at."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl, unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

_NUMBERED = re.compile(r"(\D{0,30}?)(\d{1,20})")
_POST_PARAMETERS = frozenset({"p", "post", "postid", "post_id", "pid", "comment", "msg", "no"})
# What boards put before a post's number in its id.
_POST_PREFIX = re.compile(r"(?:js-)?(?:p|r|res|post|pid|msg|message|comment|reply|entry)?[-_]?", re.I)
_POST_CLASS = re.compile(
    r"(?:post|message|msg|comment|res|reply|response)(?:[-_]?(?:container|item|block|box|wrap|wrapper|row))?",
    re.I,
)
_PARTS_OF_A_POST = frozenset({"img", "figure", "picture", "video", "h2", "h3", "h4", "section"})
# Old boards write a post as a heading and then its body, with nothing around the two.
_HEADINGS = frozenset({"a", "dt", "hr", "span", "h2", "h3", "h4", "h5", "h6"})


def _marks(tree: LexborHTMLParser) -> Iterator[tuple[str, str, LexborNode]]:
    """Each element whose name ends in a number, with what stands before that number."""
    for node in tree.css("body [id], body a[name]"):
        if found := _NUMBERED.fullmatch(node.attributes.get("id") or node.attributes.get("name") or ""):
            yield found[1], found[2], node


def _number_in(url: str) -> str:
    """A post's number that follows the thread's own, as in `/read.cgi/board/1700000000/45`."""
    parts = urlsplit(url)
    given = [value for name, value in parse_qsl(parts.query) if name.lower() in _POST_PARAMETERS]
    *before, last = parts.path.strip("/").split("/")
    found = _NUMBERED.fullmatch(last)
    if found and _POST_PREFIX.fullmatch(found[1]) and any(re.search(r"\d{5}", each) for each in before):
        given.append(found[2])
    return given[0] if given else ""


def _holding(marks: Iterable[LexborNode]) -> Counter[int]:
    """For each element, whether it is or holds no mark, one, or more."""
    held: Counter[int] = Counter()
    for mark in marks:
        node: LexborNode | None = mark
        while node is not None and held[node.mem_id] < 2:
            held[node.mem_id] += 1
            node = node.parent
    return held


def _whole_post(mark: LexborNode, held: Counter[int]) -> list[LexborNode]:
    while mark.parent is not None and held[mark.parent.mem_id] == 1:
        mark = mark.parent
    post, following = [mark], mark.next
    is_heading = mark.tag in _HEADINGS or not (mark.text(strip=True) or mark.css_first("img, video, iframe"))
    while is_heading and following is not None and not held[following.mem_id]:
        post.append(following)
        following = following.next
    return post


def pointed_at(tree: LexborHTMLParser, url: str, anchor: str) -> list[LexborNode] | None:
    """None if the address means the whole page. Empty if the thread no longer has that post."""
    named = _NUMBERED.fullmatch(unquote(anchor))
    prefix, number = named.groups() if named else (None, _number_in(url))
    kinds: dict[str, dict[str, LexborNode]] = {}
    for before, own_number, node in _marks(tree) if number else ():
        if before == prefix or _POST_PREFIX.fullmatch(before):
            kinds.setdefault(before, {}).setdefault(own_number, node)
    for before in sorted(kinds, key=lambda before: before != prefix):
        posts = kinds[before]
        if mark := posts.get(number):
            return _whole_post(mark, _holding(posts.values())) if len(posts) > 1 else None
    return [] if prefix in kinds else None


def _kinds_of_post(tree: LexborHTMLParser) -> Iterator[tuple[str, dict[LexborNode, str]]]:
    """Elements that are marked alike: what the mark calls them, and each with its anchor."""
    numbered: dict[str, dict[str, LexborNode]] = defaultdict(dict)
    for before, number, node in _marks(tree):
        if _POST_PREFIX.fullmatch(before) and node.tag not in _PARTS_OF_A_POST:
            numbered[before].setdefault(before + number, node)
    for before, marks in numbered.items():
        yield before, {node: anchor for anchor, node in marks.items()}
    named: dict[str, dict[LexborNode, str]] = defaultdict(dict)
    for node in tree.css("body [class]"):
        for name in filter(_POST_CLASS.fullmatch, (node.attributes["class"] or "").split()):
            named[name][node] = ""
    yield from named.items()
    yield "article", dict.fromkeys(tree.css("article"), "")
    # A gallery puts its pictures where a board has its headings.
    yield "", {node: "" for node in tree.css("dl > dt") if not _pictures([node])}


def all_of(tree: LexborHTMLParser) -> list[tuple[str, list[LexborNode]]]:
    """A thread's posts with their anchors, or a blog's comments. Empty for any other page."""
    best: tuple[tuple[int, int], list[tuple[str, list[LexborNode]]]] = (0, 0), []
    for name, marks in _kinds_of_post(tree):
        held = _holding(marks)
        # A mark around others is no post.
        found = [
            (anchor, _whole_post(mark, held)) for mark, anchor in marks.items() if held[mark.mem_id] == 1
        ]
        is_gallery = len(name.strip("-_")) <= 1 and all(_is_a_slide(nodes) for _, nodes in found)
        merit = sum(_pictures(nodes) > 0 for _, nodes in found), len(found)
        if len(found) > 1 and not is_gallery and merit > best[0]:
            best = merit, found
    return best[1]


def _is_a_slide(nodes: list[LexborNode]) -> bool:
    return _pictures(nodes) == 1 and not any(node.text(strip=True) for node in nodes)


def _pictures(nodes: list[LexborNode]) -> int:
    return sum(len(node.css("img, video, iframe")) for node in nodes if node.is_element_node)
