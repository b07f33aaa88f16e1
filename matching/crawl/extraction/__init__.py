"""Bytes in, addresses out. Nothing here touches the network or the database."""

from matching.crawl.extraction.charsets import decode
from matching.crawl.extraction.feeds import MAX_SITEMAP_BYTES
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.results import Entry, Extraction, Found, Kind, Unreadable, Wall
from matching.crawl.extraction.sandbox.pool import extract
from matching.crawl.extraction.sniffing import Format, sniff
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
