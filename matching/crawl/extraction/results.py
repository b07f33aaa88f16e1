"""What reading a document gives."""

import enum
from dataclasses import dataclass
from datetime import datetime


class MediaKind(enum.StrEnum):
    IMAGE = "image"
    VIDEO = "video"


class Wall(enum.StrEnum):
    """Something that stands between us and a site's content."""

    LOGIN = "login"
    CAPTCHA = "captcha"
    BLOCKED = "blocked"
    ENTER_SCREEN = "enter_screen"


class UnreadableDocument(Exception):
    """A document that we will not or cannot read. `reason` is a stored code."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Found:
    url: str
    kind: MediaKind = MediaKind.IMAGE  # a guess until the bytes are seen
    # False for logos, icons and strings in scripts: fetched, but no proof that we understood the page.
    content: bool = True


@dataclass(frozen=True, slots=True)
class FeedEntry:
    """A page that a sitemap or feed lists."""

    url: str
    modified: datetime | None = None
    media: tuple[Found, ...] = ()


@dataclass(frozen=True, slots=True)
class Extraction:
    media: tuple[Found, ...] = ()
    renditions: tuple[str, ...] = ()  # smaller sizes and placeholders of `media`, not worth fetching
    links: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    stylesheets: tuple[str, ...] = ()
    listings: tuple[str, ...] = ()  # sitemaps and feeds
    entries: tuple[FeedEntry, ...] = ()
    title: str = ""
    has_scripts: bool = False
    wall: Wall | None = None

    @property
    def media_urls(self) -> frozenset[str]:
        """Every address of a picture or video in the document, in any size."""
        return frozenset(found.url for found in self.media).union(self.renditions)
