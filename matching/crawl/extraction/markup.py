"""Links and media in HTML and CSS."""

import re
from collections.abc import Callable, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from matching.crawl.extraction import embedded
from matching.crawl.extraction.normalisation import ending, is_useless, kind_by_name, normalise
from matching.crawl.extraction.results import Extraction, Found, MediaKind, UnreadableDocument
from matching.crawl.extraction.walls import wall_in

# The largest real index pages list some tens of thousands of files.
MAX_ADDRESSES = 100_000
# Parsing time grows with the square of the nesting; real pages leave at most some thousands unclosed.
MAX_UNCLOSED = 20_000
# Markup inside a template or srcdoc is read too, but not without end.
MAX_NESTING = 3
ICON_PIXELS = 64

Attributes = Mapping[str, str | None]

_LAZY = re.compile(
    r"(?:data-)?(?:(?:lazy|ks-lazy|original|orig|actual|real|full|large|hi-?res|zoom|echo|lazyload|cf|delayed)"
    r"[-_]?(?:src|url|file|image|img|size)?|src|image|img|bg|background(?:-image)?|poster|thumb|file|zoomfile)"
)
_FURNITURE = re.compile(
    r"logo|icon|sprite|spacer|blank|placeholder|loading|spinner|banner|button|avatar|captcha", re.I
)
_META_IMAGE = re.compile(r"(?:og:|twitter:)?image(?::url|:secure_url|:src)?|thumbnail(?:url)?|contenturl")
_META_VIDEO = re.compile(r"og:video(?::url|:secure_url)?|twitter:player(?::stream)?|embedurl")
_REFRESH = re.compile(r"url\s*=\s*['\"]?([^'\"]+)", re.I)
_BLOCK_TAG = re.compile(r"<(/?)(?:div|span|section|ul|ol|dl|b|i|table|blockquote|center|font)[\s>]", re.I)


def is_boilerplate(url: str) -> bool:
    """Whether a file is named like part of a site's design."""
    return bool(_FURNITURE.search(url.rpartition("/")[2]))


def parse(text: str) -> LexborHTMLParser:
    if text.count("<") > MAX_UNCLOSED:
        depth = 0
        for match in _BLOCK_TAG.finditer(text):
            depth = max(0, depth - 1) if match[1] else depth + 1
            if depth > MAX_UNCLOSED:
                raise UnreadableDocument("too_deep")
    return LexborHTMLParser(text)


def read_html(text: str, url: str, encoding: str = "utf-8") -> Extraction:
    tree = parse(text)
    declared = tree.css_first("base[href]")
    base = normalise(declared.attributes["href"] or "", url) if declared else None
    reader = _Reader(base or url, encoding)
    reader.walk(tree)
    title = tree.css_first("title")
    pictures = sum(found.content for found in reader.media.values())
    return Extraction(
        media=tuple(reader.media.values()),
        renditions=tuple(url for url in reader.renditions if url not in reader.media),
        links=tuple(reader.links),
        frames=tuple(reader.frames),
        stylesheets=tuple(reader.stylesheets),
        listings=tuple(reader.listings),
        title=title.text(strip=True)[:300] if title else "",
        has_scripts=reader.has_scripts,
        wall=wall_in(tree, url, len(reader.links), pictures),
    )


def read_stylesheet(text: str, url: str) -> Extraction:
    reader = _Reader(url, "utf-8")
    reader.css(text)
    return Extraction(media=tuple(reader.media.values()), stylesheets=tuple(reader.stylesheets))


class _Reader:
    """One pass over a tree. The dicts are ordered sets."""

    def __init__(self, base: str, encoding: str) -> None:
        self.base, self.encoding = base, encoding
        self.media: dict[str, Found] = {}
        self.renditions: dict[str, None] = {}
        self.links: dict[str, None] = {}
        self.frames: dict[str, None] = {}
        self.stylesheets: dict[str, None] = {}
        self.listings: dict[str, None] = {}
        self.has_scripts = False
        self._nesting = 0

    def walk(self, tree: LexborHTMLParser) -> None:
        for node in tree.root.traverse() if tree.root else ():
            tag, attributes = node.tag or "", node.attributes
            if handler := _HANDLERS.get(tag):
                handler(self, node, attributes)
            for name, value in attributes.items():
                if value and (name.startswith(("data-", "on")) or name in ("style", "background")):
                    self._stray(name, value)
            if len(self.media) + len(self.links) > MAX_ADDRESSES:
                return

    def css(self, text: str) -> None:
        for reference in embedded.css_images(text):
            self._add(reference)
        for reference in embedded.css_imports(text):
            self._note(self.stylesheets, reference)

    def _add(self, reference: str | None, kind: MediaKind | None = None, *, content: bool = True) -> bool:
        url = normalise(reference or "", self.base, encoding=self.encoding)
        if not url or is_useless(url):
            return False
        content = content and not is_boilerplate(url)
        if url not in self.media or (content and not self.media[url].content):
            self.media[url] = Found(url, kind or kind_by_name(url) or MediaKind.IMAGE, content)
        return True

    def _note(self, into: dict[str, None], reference: str | None, *, page: bool = False) -> None:
        url = normalise(reference or "", self.base, encoding=self.encoding, page=page)
        if url and not is_useless(url):
            into[url] = None

    def _link_or_file(self, into: dict[str, None], reference: str | None) -> None:
        if kind_by_name((reference or "").strip()):
            self._add(reference)
        else:
            self._note(into, reference, page=True)

    def _largest(self, value: str | None, content: bool = True) -> bool:
        best, *smaller = embedded.srcset(value or "") or [""]
        for reference in smaller:
            self._note(self.renditions, reference)
        return self._add(best, content=content)

    def _stray(self, name: str, value: str) -> None:
        """An attribute that may hold a picture on any element."""
        if "url(" in value or "image-set(" in value:
            self.css(value)
        elif name.endswith(("srcset", "bgset")):
            self._largest(value)
        elif name.startswith("on") or value[0] in "{[":
            self._script(value)
        elif name in ("background", "data-bg", "data-background", "data-background-image", "data-poster"):
            self._add(value if _is_address(value) else None)
        elif kind_by_name(value) and ("/" in value or _LAZY.fullmatch(name)) and "<" not in value:
            self._add(value)
        elif name in ("data-href", "data-next", "data-next-url", "data-next-page") and "/" in value:
            self._note(self.links, value, page=True)

    def _script(self, text: str) -> None:
        for reference, kind in embedded.script_media(text):
            self._add(reference, kind, content=kind is MediaKind.VIDEO)

    def _inner(self, markup: str) -> None:
        if self._nesting < MAX_NESTING:
            self._nesting += 1
            self.walk(parse(markup))
            self._nesting -= 1

    def image(self, node: LexborNode, attributes: Attributes) -> None:
        width = attributes.get("width") or ""
        content = not (width.isdecimal() and len(width) < 3 and int(width) <= ICON_PIXELS)
        lazy = [
            self._largest(value, content) if name.endswith("srcset") else self._add(value, content=content)
            for name, value in attributes.items()
            if value
            and name not in ("src", "srcset")
            and (name.endswith("srcset") or (_LAZY.fullmatch(name) and _is_address(value)))
        ]
        source, sizes = attributes.get("src") or "", attributes.get("srcset")
        # Some lazy loaders swap nothing in, so only a `src` that is named like a placeholder is left out.
        placeholder = any(lazy) and is_boilerplate(source)
        listed = sizes and self._largest(sizes, content) and source in embedded.srcset(sizes)
        if placeholder or listed:
            self._note(self.renditions, source)
        else:
            self._add(source, content=content)

    def source(self, node: LexborNode, attributes: Attributes) -> None:
        self._largest(attributes.get("srcset"))
        if not (node.parent and node.parent.tag == "audio"):
            self.video(node, attributes)

    def video(self, node: LexborNode, attributes: Attributes) -> None:
        self._add(attributes.get("src"), MediaKind.VIDEO)
        self._add(attributes.get("data-src"), MediaKind.VIDEO)
        self._add(attributes.get("poster"), MediaKind.IMAGE)

    def anchor(self, node: LexborNode, attributes: Attributes) -> None:
        self._link_or_file(self.links, attributes.get("href"))

    def option(self, node: LexborNode, attributes: Attributes) -> None:
        if (value := attributes.get("value") or "").startswith(("/", "?", "http")):
            self._link_or_file(self.links, value)

    def drawing(self, node: LexborNode, attributes: Attributes) -> None:
        self._add(attributes.get("href") or attributes.get("xlink:href"))

    def frame(self, node: LexborNode, attributes: Attributes) -> None:
        for name in ("src", "data-src", "data-lazy-src", "data"):
            self._link_or_file(self.frames, attributes.get(name))
        if markup := attributes.get("srcdoc"):
            self._inner(markup)

    def link(self, node: LexborNode, attributes: Attributes) -> None:
        relations, href = (attributes.get("rel") or "").lower().split(), attributes.get("href")
        declared = attributes.get("type") or ""
        if "stylesheet" in relations:
            self._note(self.stylesheets, href)
        elif "sitemap" in relations or ("alternate" in relations and re.search("rss|atom|rdf", declared)):
            self._note(self.listings, href)
        elif {"next", "prev", "previous"}.intersection(relations):
            self._note(self.links, href, page=True)
        elif "image_src" in relations or attributes.get("as") == "image":
            self._add(href, content=False)
            self._largest(attributes.get("imagesrcset"), content=False)
        elif _META_IMAGE.fullmatch((attributes.get("itemprop") or "").lower()):
            self._add(href)

    def meta(self, node: LexborNode, attributes: Attributes) -> None:
        name = (
            attributes.get("property") or attributes.get("name") or attributes.get("itemprop") or ""
        ).lower()
        value = attributes.get("content") or ""
        if _META_IMAGE.fullmatch(name):
            # A page drawn by scripts often has one picture for link previews and many more on screen.
            self._add(value, content=False)
        elif _META_VIDEO.fullmatch(name):
            self._link_or_file(self.frames, value)
        elif (attributes.get("http-equiv") or "").lower() == "refresh" and (onward := _REFRESH.search(value)):
            self._link_or_file(self.links, onward[1])

    def style(self, node: LexborNode, attributes: Attributes) -> None:
        self.css(node.text())

    def template(self, node: LexborNode, attributes: Attributes) -> None:
        self._inner((node.html or "").partition(">")[2])

    def script(self, node: LexborNode, attributes: Attributes) -> None:
        declared = (attributes.get("type") or "").lower()
        if "ld+json" in declared:
            for reference, kind in embedded.linked_data(node.text()):
                if kind:
                    self._add(reference, kind, content=kind is MediaKind.VIDEO)
                else:
                    self._link_or_file(self.frames, reference)
            return
        self.has_scripts = self.has_scripts or "json" not in declared
        self._script(node.text())


def _is_address(value: str) -> bool:
    return (
        "url(" not in value
        and value[0] not in "{["
        and ("/" in value or "?" in value or ending(value).isalpha())
    )


_HANDLERS: dict[str, Callable[[_Reader, LexborNode, Attributes], None]] = {
    **dict.fromkeys(("img", "amp-img", "amp-anim"), _Reader.image),
    **dict.fromkeys(("video", "amp-video", "video-js"), _Reader.video),
    **dict.fromkeys(("a", "area"), _Reader.anchor),
    **dict.fromkeys(("iframe", "frame", "embed", "object", "amp-iframe"), _Reader.frame),
    "source": _Reader.source,
    "option": _Reader.option,
    "image": _Reader.drawing,
    "link": _Reader.link,
    "meta": _Reader.meta,
    "style": _Reader.style,
    "template": _Reader.template,
    "script": _Reader.script,
}
