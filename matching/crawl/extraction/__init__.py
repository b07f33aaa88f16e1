"""Bytes in, addresses out. Nothing here touches the network or the database."""

from matching.crawl.extraction.charsets import decode
from matching.crawl.extraction.feeds import MAX_SITEMAP_BYTES
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.results import (
    Extraction,
    FeedEntry,
    Found,
    MediaKind,
    Purpose,
    UnreadableDocument,
    Wall,
)
from matching.crawl.extraction.sandbox.pool import extract
from matching.crawl.extraction.sniffing import BodyFormat, sniff
from matching.crawl.extraction.walls import wall_for

__all__ = [
    "MAX_SITEMAP_BYTES",
    "BodyFormat",
    "Extraction",
    "FeedEntry",
    "Found",
    "MediaKind",
    "Purpose",
    "UnreadableDocument",
    "Wall",
    "decode",
    "extract",
    "normalise",
    "sniff",
    "wall_for",
]
