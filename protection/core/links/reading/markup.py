"""Links in HTML, BBCode, Markdown and formulas, where the markup says exactly what the address is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    TEXT = auto()
    # A link's target. What follows is its label, until END.
    START = auto()
    END = auto()
    # A picture or video that is shown.
    FILE = auto()
    # The first part of an address that a formula would complete.
    PARTIAL = auto()


@dataclass(frozen=True)
class Piece:
    kind: Kind
    text: str
    position: int


def _destination(name: str) -> str:
    address = r"<[^<>\n]++>|(?:[^\s()]|\([^\s()]*+\))++"
    return rf"""\( *+(?P<{name}>{address})(?: ++["'][^"'\n]{{0,300}}+["'])? *+\)"""


_LABEL = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,100}+\]){0,2000}+"
_STYLES = "b|i|u|s|url|link|img|quote|code|spoiler|center|left|right|size|color|font|list|hide|embed|media"
_MARKUP = re.compile(
    "|".join(
        (
            r"<(?P<tag>/?(?:a|img|video|source|iframe|embed))(?P<attributes>\s[^<>]*+)?>",
            r"\[(?:img|video)(?:[ =][^\[\]\n]{0,200}+)?\]"
            r"\s*+(?P<shown>(?:[^\[\n]|\[(?!img|video)\w*+\])++)\[/(?:img|video)\]",
            r"\[img=(?P<named>[^\[\]\s/]*+/[^\[\]\s]*+)\]",
            r"""\[(?:url|link)=["']?(?P<target>(?:[^\[\]\n"]|\[\w*+\])++)(?:"[^\[\]\n]*+)?\]""",
            r"(?P<end>\[/(?:url|link)\])",
            rf"\[!\[{_LABEL}\]{_destination('inner')}\]{_destination('outer')}",
            rf"(?P<bang>!)?\[(?P<label>{_LABEL})\]{_destination('destination')}",
            r'HYPERLINK\(\s*+"++(?P<formula>[^"\n]++)"++\s*+(?P<joined>&)?',
            # Other codes only separate. Before "=" it is a parameter's name, as in "filter[size]=2".
            rf"\[/?(?:{_STYLES}|\*)(?:=[^\[\]\n]{{0,200}}+)?\](?!=)|\[/[a-z]{{1,12}}\]",
        )
    ),
    re.I,
)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++))""")
# Where a page loads its pictures late, `src` is only a placeholder.
_SOURCES = ("data-original", "data-src", "src")


def pieces(text: str) -> Iterator[Piece]:
    position = 0
    for found in _MARKUP.finditer(text):
        yield Piece(Kind.TEXT, text[position : found.start()], position)
        for kind, content in _meaning(found):
            yield Piece(kind, content.strip(), found.start())
        position = found.end()
    yield Piece(Kind.TEXT, text[position:], position)


def _meaning(found: re.Match[str]) -> list[tuple[Kind, str]]:
    end = (Kind.END, "")
    if found["tag"]:
        return _element(found["tag"].lower(), found["attributes"] or "")
    if file := found["shown"] or found["named"]:
        return [(Kind.FILE, file)]
    if found["target"]:
        return [(Kind.START, found["target"].removesuffix("'"))]
    if found["outer"]:
        return [(Kind.START, found["outer"].strip("<>")), (Kind.FILE, found["inner"].strip("<>")), end]
    if found["bang"]:
        return [(Kind.FILE, found["destination"].strip("<>"))]
    if found["destination"]:
        return [(Kind.START, found["destination"].strip("<>")), (Kind.TEXT, found["label"]), end]
    if found["formula"]:
        return [(Kind.PARTIAL if found["joined"] else Kind.START, found["formula"]), end]
    return [end] if found["end"] else []


def _element(tag: str, attributes: str) -> list[tuple[Kind, str]]:
    values = {name.lower(): "".join(quoted) for name, *quoted in _ATTRIBUTE.findall(attributes)}
    if tag == "/a":
        return [(Kind.END, "")]
    if tag == "a":
        return [(Kind.START, values.get("href", ""))]
    return [(Kind.FILE, values[name]) for name in _SOURCES if name in values][:1]
