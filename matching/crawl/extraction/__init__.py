"""Bytes in, addresses out. Nothing here touches the network or the database."""

from .addresses import normalise
from .charsets import decode
from .documents import MAX_SITEMAP_BYTES
from .findings import Entry, Extraction, Found, Kind, Unreadable, Wall
from .formats import Format, sniff
from .isolation import extract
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
