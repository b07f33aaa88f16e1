"""Bytes in, addresses out. Nothing here touches the network or the database."""

from matching.crawl.extraction.addresses import normalise
from matching.crawl.extraction.charsets import decode
from matching.crawl.extraction.documents import MAX_SITEMAP_BYTES
from matching.crawl.extraction.findings import Entry, Extraction, Found, Kind, Unreadable, Wall
from matching.crawl.extraction.formats import Format, sniff
from matching.crawl.extraction.isolation import extract
from matching.crawl.extraction.walls import wall_for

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
