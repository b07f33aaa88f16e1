"""Sitemaps and feeds (RSS 1.0, RSS 2.0 and Atom)."""

import io
import re
import sys
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from lxml import etree

from matching.crawl.extraction.charsets import decode
from matching.crawl.extraction.markup import read_html
from matching.crawl.extraction.normalisation import kind_by_name, normalise
from matching.crawl.extraction.results import Extraction, FeedEntry, Found, MediaKind, UnreadableDocument

# The sitemap protocol's own limits are 50 MiB and 50,000 addresses.
MAX_SITEMAP_BYTES = 52 << 20
MAX_ENTRIES = 100_000
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]{0,200}>")
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,10};)", re.S)
_NUMBERED = re.compile(r"&#(?:x([0-9a-fA-F]+)|([0-9]+));")
_ITEMS = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


def unpack(body: bytes) -> bytes:
    try:
        plain = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_SITEMAP_BYTES + 1)
    except zlib.error:
        raise UnreadableDocument("bad_encoding") from None
    if len(plain) > MAX_SITEMAP_BYTES:
        raise UnreadableDocument("too_large")
    return plain


def elements(body: bytes, content_type: str, tags: tuple[str, ...]) -> Iterator[etree._Element]:
    """Each complete element of these names, as far as the document can be read."""
    text = _DECLARATION.sub("", decode(body, content_type)[0])
    if "<!ENTITY" in text:
        raise UnreadableDocument("xml_entities")
    # Hand-made sitemaps leave the & of a query unescaped, and a recovering parser would drop it.
    text = _BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text)
    stream = io.BytesIO(_NUMBERED.sub(_if_a_character, text).strip().encode(errors="replace"))
    options = {"resolve_entities": False, "no_network": True, "load_dtd": False, "recover": True}
    try:
        for _, element in etree.iterparse(stream, tag=tags, **options):
            yield element
    except etree.XMLSyntaxError:
        return


def _if_a_character(reference: re.Match[str]) -> str:
    """Some feeds write an emoji as two surrogates, from which the parser makes text that cannot be read."""
    number = int(reference[1][:12], 16) if reference[1] else int(reference[2][:12])
    return "" if 0xD800 <= number <= 0xDFFF or number > sys.maxunicode else reference[0]


def read_listing(body: bytes, content_type: str, url: str) -> Extraction:
    entries: list[FeedEntry] = []
    listings: list[str] = []
    for item in elements(body, content_type, _ITEMS):
        if _name(item) == "sitemap":
            listings += filter(None, [normalise(item.findtext("{*}loc") or "", url)])
        elif entry := _entry(item, url):
            entries.append(entry)
        item.clear()
        if len(entries) + len(listings) >= MAX_ENTRIES:
            break
    return Extraction(entries=tuple(entries), listings=tuple(listings))


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _entry(item: etree._Element, base: str) -> FeedEntry | None:
    page, modified, media = None, None, []
    for child in item.iterdescendants():
        name, text = _name(child), (child.text or "").strip()
        if name == "link" and child.get("rel") == "enclosure":
            media += _file(child.get("href", ""), base, child.get("type", ""))
        elif name in ("link", "loc") and child.getparent() is item:
            if child.get("rel", "alternate") == "alternate":
                page = page or normalise(child.get("href") or text, base, page=True)
        elif name in ("loc", "thumbnail_loc", "content_loc"):
            media += _file(text, base, "video" if name == "content_loc" else "image")
        elif child.get("url"):
            media += _file(child.get("url"), base, child.get("type") or child.get("medium", ""))
        elif name in ("lastmod", "updated", "pubDate", "date"):
            modified = _moment(text)
        elif name in ("description", "encoded", "content", "summary") and "<" in text:
            media += read_html(text, page or base).media
    return FeedEntry(page or base, modified, tuple(media)) if page or media else None


def _file(reference: str, base: str, declared: str) -> list[Found]:
    url = normalise(reference, base)
    if not url or declared.startswith(("audio", "text")):
        return []
    return [
        Found(url, MediaKind.VIDEO if declared.startswith("video") else kind_by_name(url) or MediaKind.IMAGE)
    ]


def _moment(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            continue
    return None
