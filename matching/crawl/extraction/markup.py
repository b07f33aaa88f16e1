"""Links and media in HTML and CSS."""

from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from matching.crawl.extraction import referrers, walls
from matching.crawl.extraction.links import inline, outward
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.pages import moves, own_part, players, viewers
from matching.crawl.extraction.pages.elements import TreeReader, base_of, is_boilerplate, parse
from matching.crawl.extraction.results import Extraction, Found, Purpose

__all__ = ["is_boilerplate", "parse", "read_html", "read_stylesheet", "readable_text"]


def read_html(
    text: str, url: str, encoding: str = "utf-8", policy: str = "", purpose: Purpose = Purpose.SEARCH
) -> Extraction:
    tree, teasers = parse(text), ""
    base = base_of(tree, url)
    if purpose is Purpose.OWN:
        url, _mark, anchor = url.partition("#")
        teasers = own_part.cut_down(tree, url, anchor, base)
        text = tree.html or ""
    reader = TreeReader(base, encoding)
    reader.policy = referrers.policy_in(policy)
    reader.walk(tree)
    inlined = inline.pictures_in(text, url)
    reader.media |= {address: Found(address) for address in inlined}
    has_player = reader.has_scripts and players.has_player(tree, text, reader.furniture)
    title = tree.css_first("title")
    pictures = sum(found.content for found in reader.media.values())
    thin = pictures <= walls.THIN_PICTURES and len(reader.links) <= walls.THIN_LINKS
    onward = moves.by_refresh(tree, thin=thin and not reader.has_scripts) or (
        moves.by_script(tree) if thin else None
    )
    # A check also suspects a page that has a picture: it may be the puzzle.
    wall = walls.wall_in(tree, url, len(reader.links), 0 if purpose is Purpose.CHECK else pictures)
    main = viewers.main_file(tree, url, base, reader) if purpose is Purpose.VIEWER else None
    words = _words(tree)
    if outward.mentions_one(words):
        reader.words(tree)
    onward = onward or (moves.by_words(words, reader.links) if thin else None)
    reader.link_or_file(reader.links, onward)
    found = Extraction(
        media=tuple(reader.media.values()),
        renditions=tuple(url for url in reader.renditions if url not in reader.media),
        links=tuple(reader.links),
        frames=tuple(reader.frames),
        stylesheets=tuple(reader.stylesheets),
        listings=tuple(reader.listings),
        title=title.text(strip=True)[:300] if title else "",
        has_scripts=reader.has_scripts,
        wall=wall,
        viewers=tuple(reader.viewers),
        inlined=inlined,
        referers=reader.referers(url),
        onward=normalise(onward or "", base, encoding=encoding) or "",
        has_player=has_player,
        has_video=reader.has_video,
    )
    if purpose is Purpose.TEXT:
        return replace(found, text=_with_labels(tree, words))
    if purpose is Purpose.CHECK:
        words = " ".join(words.split())
        return replace(found, characters=len(words), says_away=walls.says_away(words))
    if purpose is Purpose.OWN:
        others = TreeReader(base, encoding)
        others.walk(parse(teasers))
        shown = tuple(each.url for each in others.media.values() if each.content)
        return replace(found, lockers=own_part.lockers(tree, url, base, words), teasers=shown)
    return _main_only(found, main) if purpose is Purpose.VIEWER else found


def read_stylesheet(text: str, url: str) -> Extraction:
    reader = TreeReader(url, "utf-8")
    reader.css(text)
    return Extraction(media=tuple(reader.media.values()), stylesheets=tuple(reader.stylesheets))


def readable_text(text: str) -> str:
    """All that a visitor or a search engine could read on a page, with its descriptions of pictures."""
    tree = parse(text)
    return _with_labels(tree, _words(tree))


def _with_labels(tree: LexborHTMLParser, words: str) -> str:
    described = tree.css("[alt], [title], meta[name][content], meta[property][content]")
    labels = [node.attributes.get(name) for node in described for name in ("alt", "title", "content")]
    return " | ".join([*filter(None, labels), words])


def _words(tree: LexborHTMLParser) -> str:
    tree.strip_tags(["script", "style", "noscript"])
    return tree.text(separator=" ")


def _main_only(found: Extraction, main: Found | None) -> Extraction:
    return Extraction(
        media=(main,) if main else (),
        has_scripts=found.has_scripts,
        wall=None if main else found.wall,
        inlined={url: data for url, data in found.inlined.items() if main and url == main.url},
        referers=found.referers,
        onward=found.onward,
        has_player=found.has_player,
        has_video=found.has_video,
    )
