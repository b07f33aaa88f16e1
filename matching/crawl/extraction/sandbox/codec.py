"""A reading's result as JSON, so that nothing a child process sends can run as code."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from matching.crawl.extraction.results import (
    Extraction,
    FeedEntry,
    Found,
    MediaKind,
    UnreadableDocument,
    Wall,
)

_ADDRESSES = ("renditions", "links", "frames", "stylesheets", "listings")


def pack(result: Extraction | UnreadableDocument) -> bytes:
    if isinstance(result, UnreadableDocument):
        return json.dumps(result.reason).encode()
    entries = [
        (entry.url, entry.modified and entry.modified.isoformat(), _rows(entry.media))
        for entry in result.entries
    ]
    addresses = [getattr(result, name) for name in _ADDRESSES]
    return json.dumps(
        [_rows(result.media), addresses, entries, result.title, result.has_scripts, result.wall]
    ).encode()


def unpack(data: bytes) -> Extraction:
    """Raises the `UnreadableDocument` that was packed."""
    if isinstance(result := json.loads(data), str):
        raise UnreadableDocument(result)
    media, addresses, entries, title, has_scripts, wall = result
    return Extraction(
        media=_found(media),
        entries=tuple(
            FeedEntry(url, modified and datetime.fromisoformat(modified), _found(shown))
            for url, modified, shown in entries
        ),
        title=title,
        has_scripts=has_scripts,
        wall=wall and Wall(wall),
        **dict(zip(_ADDRESSES, map(tuple, addresses), strict=True)),
    )


def _rows(media: Iterable[Found]) -> list[tuple[str, str, bool]]:
    return [(found.url, found.kind, found.content) for found in media]


def _found(rows: list[Any]) -> tuple[Found, ...]:
    return tuple(Found(url, MediaKind(kind), content) for url, kind, content in rows)
