"""A reading's result as JSON, so that nothing a child process sends can run as code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import astuple
from datetime import datetime
from typing import Any

from matching.crawl.extraction.links.segments import Lock, Plan, Segment
from matching.crawl.extraction.results import (
    Extraction,
    FeedEntry,
    Found,
    MediaKind,
    PagePosts,
    Passage,
    Post,
    UnreadableDocument,
    Wall,
)

_ADDRESSES = ("renditions", "links", "frames", "stylesheets", "listings", "viewers", "lockers", "teasers")
_PLAIN = (
    "title",
    "has_scripts",
    "referers",
    "onward",
    "has_player",
    "has_video",
    "characters",
    "says_away",
    "text",
)


def pack(result: Extraction | UnreadableDocument) -> bytes:
    return json.dumps(extraction_values(result) if isinstance(result, Extraction) else result.reason).encode()


def unpack(data: bytes) -> Extraction:
    """Raises the `UnreadableDocument` that was packed."""
    return extraction_from(values_in(data))


def values_in(data: bytes) -> Any:
    if isinstance(values := json.loads(data), str):
        raise UnreadableDocument(values)
    return values


def extraction_values(result: Extraction) -> dict[str, Any]:
    return {name: getattr(result, name) for name in (*_ADDRESSES, *_PLAIN, "wall")} | {
        "media": _rows(result.media),
        "entries": [
            (entry.url, entry.modified and entry.modified.isoformat(), _rows(entry.media))
            for entry in result.entries
        ],
        "inlined": {url: b64encode(data).decode() for url, data in result.inlined.items()},
    }


def extraction_from(values: dict[str, Any]) -> Extraction:
    fields: dict[str, Any] = {name: tuple(values.get(name, ())) for name in _ADDRESSES}
    return Extraction(
        media=_found(values["media"]),
        entries=tuple(
            FeedEntry(url, modified and datetime.fromisoformat(modified), _found(shown))
            for url, modified, shown in values["entries"]
        ),
        wall=values["wall"] and Wall(values["wall"]),
        inlined={url: b64decode(data) for url, data in values["inlined"].items()},
        **fields | {name: values[name] for name in _PLAIN if name in values},
    )


def posts_values(page: PagePosts) -> list[Any]:
    return [[astuple(post) for post in page.posts], list(page.named)]


def posts_from(values: list[Any]) -> PagePosts:
    rows, named = values
    posts = (
        Post(
            anchor,
            tuple(media),
            tuple(shows),
            tuple(documents),
            tuple(Passage(text, tuple(of)) for text, of in said),
        )
        for anchor, media, shows, documents, said in rows
    )
    return PagePosts(tuple(posts), frozenset(named))


def plan_values(plan: Plan) -> list[Any]:
    segments = [
        (each.url, each.span, each.lock and (each.lock.key_url, each.lock.iv.hex())) for each in plan.segments
    ]
    return [segments, plan.whole, plan.variant, plan.other_variants]


def plan_from(values: list[Any]) -> Plan:
    rows, whole, variant, others = values
    segments = (
        Segment(url, span and tuple(span), lock and Lock(lock[0], bytes.fromhex(lock[1])))
        for url, span, lock in rows
    )
    return Plan(tuple(segments), whole, variant, tuple(others))


def _rows(media: Iterable[Found]) -> list[tuple[str, str, bool, bool]]:
    return [(found.url, found.kind, found.content, found.linked) for found in media]


def _found(rows: list[Any]) -> tuple[Found, ...]:
    return tuple(Found(url, MediaKind(kind), content, linked) for url, kind, content, linked in rows)
