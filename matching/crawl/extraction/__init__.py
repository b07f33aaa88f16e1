"""Bytes in, addresses out. Nothing here touches the network or the database."""

from .addresses import normalise
from .charsets import decode
from .documents import MAX_SITEMAP_BYTES, read_listing, unpack
from .findings import Entry, Extraction, Found, Kind, Unreadable, Wall
from .formats import Format, sniff
from .markup import read_html, read_stylesheet
from .walls import wall_for

__all__ = [
    "MAX_SITEMAP_BYTES",
    "Entry",
    "Extraction",
    "Format",
    "Found",
    "Kind",
    "Unreadable",
    "Wall",
    "decode",
    "extract",
    "normalise",
    "sniff",
    "wall_for",
]


def extract(body: bytes, content_type: str, final_url: str) -> Extraction:
    """What a page, sitemap, feed or style sheet points to, as normalised absolute addresses.

    A body that is itself a picture or video gives its own address. Raises `Unreadable` for hostile XML.
    """
    found = sniff(body)
    if found is Format.GZIP:
        body = unpack(body)
        found = sniff(body)
    if found.kind:
        return Extraction(media=(Found(normalise(final_url) or final_url, found.kind),))
    if found is Format.LISTING:
        return read_listing(body, content_type, final_url)
    if found is Format.OTHER:
        return Extraction()
    text, encoding = decode(body, content_type)
    if content_type.lower().startswith("text/css"):
        return read_stylesheet(text, final_url)
    if found is Format.TEXT and text.lstrip().startswith(("http://", "https://")) and "<" not in text:
        pages = filter(None, (normalise(line, page=True) for line in text.splitlines()))
        return Extraction(entries=tuple(map(Entry, pages)))
    return read_html(text, final_url, encoding)
