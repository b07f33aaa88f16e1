"""From typed text to links: mend it, read its markup, find each address's ends, unwrap it and check it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import urlsplit

from protection.core.links import damage, wrappers
from protection.core.links.domains import is_host
from protection.core.links.link import Doubt, Link, LinkFault
from protection.core.links.reading import boundaries, markup
from protection.core.links.reading.markup import Kind
from protection.core.links.reading.mending import mended
from protection.core.links.spelling import MAX_URL_LENGTH, canonical

# A mail that was forwarded a few times has passed as many filters.
MAX_WRAPPERS = 8
# No link shows more pictures than this. Beyond it, the link was never closed.
MAX_INSIDE_A_LINK = 50
_COULD_HOLD_ONE = re.compile(
    r"[.．][^\w ]{0,3}[^\W\d_]|[/／\\]{2}|[:：][/\\]|\d\.\d++\.\d++\.|(?:\.|dot|ドット)[\])}]|&#", re.I
)
_SCHEME = re.compile(r"[a-z]{0,12}(?::\s?/|[;:]?//)|h?ttps?:|blob:", re.I)


class NotOneAddress(ValueError):
    """`links` holds what was found instead: nothing, a damaged or unclear address, or the first two."""

    def __init__(self, links: Sequence[Link]) -> None:
        super().__init__("not one web address")
        self.links = links


def could_hold_one(text: str) -> bool:
    """A quick way past most cells of a table."""
    return _COULD_HOLD_ONE.search(text) is not None


def find(text: str, *, cell: bool = False) -> Iterator[Link]:
    """Every address in the text, damaged ones too, in time proportional to its length.

    `cell` says that the text is meant to be an address, so that a space may be part of it.
    """
    if not could_hold_one(text):
        return
    text = mended(re.sub(r"\r++\n?", "\n", text))
    line = counted = 0
    for position, link in _links(text, cell):
        line += text.count("\n", counted, position)
        counted = max(counted, position)
        yield replace(link, line=line) if line else link


def one(text: str) -> Link:
    """For a field that holds one address, where nobody can be asked. Raises NotOneAddress."""
    found = list(islice(find(text, cell=True), MAX_INSIDE_A_LINK))
    links = list({(link.url or link.typed, link.file): link for link in found}.values())
    if len(links) != 1 or links[0].fault:
        raise NotOneAddress(links[:2])
    (link,) = links
    # The field's word for it settles a doubt only if the likeliest reading is all that was typed.
    if link.doubt is Doubt.WHERE_IT_ENDS and (
        len(link.typed.split()) > 1 or link.url != _read(link.typed).url
    ):
        raise NotOneAddress(links)
    return link


def labelled(target: Link, label: Sequence[Link]) -> Link:
    """A link whose text is another address. Either can be the true one: text and link are edited apart."""
    others = [each.url for each in label if each.url and "://" in each.typed and not each.is_unsure]
    # The text is often the link again, shortened.
    others = [url for url in others if not target.url.partition("://")[2].startswith(url.partition("://")[2])]
    if not others or target.fault or target.doubt:
        return target
    return replace(target, doubt=Doubt.WHICH_PAGE, readings=tuple(dict.fromkeys([target.url, *others])))


def exact(text: str) -> Link | None:
    """For the target of a hyperlink, which has no words around it. None if it does not lead to the web."""
    return _exact(mended(text).strip())


def _exact(text: str) -> Link | None:
    text = f"https:{text}" if text.startswith("//") else text
    link = _read(text)
    return link if re.match("https?:", text, re.I) or _is_bare_address(text, link) else None


def _is_bare_address(typed: str, link: Link) -> bool:
    host = urlsplit(link.url).hostname or ""
    # `clip.mov` and `list.zip` lie under real top-level domains, but are file names.
    return is_host(host) and ("/" in typed or not host.endswith((".mov", ".zip")))


def _links(text: str, cell: bool) -> Iterator[tuple[int, Link]]:
    target: tuple[int, Link] | None = None
    inside: list[tuple[Kind, int, Link]] = []
    for piece in markup.pieces(text):
        if target and piece.kind in (Kind.START, Kind.END):
            yield from _closed(target, inside) if piece.kind is Kind.END else _never_closed(target, inside)
            target, inside = None, []
        for position, link in _in_piece(piece, cell):
            if piece.kind is Kind.START:
                target = position, link
            elif target is None:
                yield position, link
            else:
                inside.append((piece.kind, position, link))
                if len(inside) > MAX_INSIDE_A_LINK:
                    yield from _never_closed(target, inside)
                    target, inside = None, []
    if target:
        yield from _never_closed(target, inside)


def _in_piece(piece: markup.Piece, cell: bool) -> Iterator[tuple[int, Link]]:
    if not piece.text:
        return
    if piece.kind is Kind.PARTIAL:
        yield piece.position, Link(piece.text, fault=LinkFault.CUT_SHORT)
    elif piece.kind is not Kind.TEXT:
        if link := _exact(piece.text):
            yield piece.position, link
    else:
        for span in boundaries.spans(piece.text, cell=cell and not piece.position):
            link = _chosen(span)
            if _SCHEME.match(span.typed) or link.fault or _is_bare_address(span.typed, link):
                yield piece.position + span.start, link


def _closed(target: tuple[int, Link], inside: Sequence[tuple[Kind, int, Link]]) -> Iterator[tuple[int, Link]]:
    position, page = target
    page = labelled(page, [link for kind, _position, link in inside if kind is Kind.TEXT])
    files = [link for kind, _position, link in inside if kind is Kind.FILE]
    paired = [file for file in files if page.url and file.url and not file.is_unsure]
    for file in paired:
        yield position, replace(page, file="" if file.url == page.url else file.url)
    if not paired:
        yield position, page
    yield from ((position, file) for file in files if file not in paired)


def _never_closed(
    target: tuple[int, Link], inside: Sequence[tuple[Kind, int, Link]]
) -> Iterator[tuple[int, Link]]:
    yield target
    yield from ((position, link) for _kind, position, link in inside)


def _chosen(span: boundaries.Span) -> Link:
    links = [_read(reading) for reading in span.readings]
    sound = [link for link in links if link.url]
    link = replace(sound[0] if sound else links[0], typed=span.typed)
    readings = tuple(dict.fromkeys(each.url for each in sound))
    if len(readings) > 1 or 0 < len(sound) < len(links):
        return replace(link, doubt=Doubt.WHERE_IT_ENDS, readings=readings)
    return link


def _read(typed: str) -> Link:
    """One address, all of which is meant."""
    if len(typed) > MAX_URL_LENGTH:
        return Link(typed, fault=LinkFault.MALFORMED)
    address, wrapper, file = typed if _SCHEME.match(typed) else f"https://{typed}", "", ""
    for _layer in range(MAX_WRAPPERS):
        url = canonical(address)
        if (fault := damage.fault_in(address, url)) or url is None:
            return Link(typed, fault=fault)
        inner = wrappers.unwrap(url)
        if inner and inner.certain:
            address, wrapper, file = inner.url, wrapper or url, canonical(inner.file) or file
            continue
        link = Link(typed, url, file, wrapper)
        if inner and (other := canonical(inner.url)) and not damage.fault_in(inner.url, other):
            return replace(link, doubt=Doubt.WHICH_PAGE, readings=(url, other))
        return (
            replace(link, doubt=Doubt.SPELLING, readings=(url,)) if damage.is_suspect(address, url) else link
        )
    return Link(typed, fault=LinkFault.MALFORMED)
