"""What reading a document gives."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from matching.crawl.extraction import referrers


class MediaKind(enum.StrEnum):
    IMAGE = "image"
    VIDEO = "video"


class Wall(enum.StrEnum):
    """Something that stands between us and a site's content."""

    LOGIN = "login"
    CAPTCHA = "captcha"
    BLOCKED = "blocked"
    ENTER_SCREEN = "enter_screen"


class Purpose(enum.StrEnum):
    """Why a page is read."""

    SEARCH = "search"
    TEXT = "text"  # as for the search, and for all its words too
    VIEWER = "viewer"  # for its main file alone
    OWN = "own"  # for what was posted on it, or in the post that its address points at
    CHECK = "check"  # to judge a removal, so with more suspicion of walls, and with a look at its words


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
    # A post links to it on another host, where it may turn out to be the file's viewer page.
    linked: bool = False


@dataclass(frozen=True, slots=True)
class FeedEntry:
    """A page that a sitemap or feed lists."""

    url: str
    modified: datetime | None = None
    media: tuple[Found, ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    # The files that it is the caption of, if it is one.
    of: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Post:
    """One post of a thread, or all that was posted on a page outside such posts."""

    anchor: str
    media: tuple[str, ...]
    # Its media, and their thumbnails and smaller sizes.
    shows: tuple[str, ...]
    # The frames and viewer pages that may hold more of its files.
    documents: tuple[str, ...]
    passages: tuple[Passage, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class PagePosts:
    # What lies outside a thread's posts comes last.
    posts: tuple[Post, ...]
    # Every file that the markup names, in the site's own parts too.
    named: frozenset[str]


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
    viewers: tuple[str, ...] = ()  # pages on other hosts that a post's thumbnails lead to
    inlined: Mapping[str, bytes] = field(default_factory=dict)  # the bytes of such of `media` as it holds
    referers: Mapping[str, str] = field(default_factory=dict)  # only those that are not the default
    onward: str = ""  # where it sends its visitor
    has_player: bool = False
    has_video: bool = False  # other than previews of other pages' videos
    # Only for a check: the length of its words, and whether they say that the site is out of order.
    characters: int = 0
    says_away: bool = False
    # Only of its own part: links to files that are not shown, and the thumbnails of links to other pages.
    lockers: tuple[str, ...] = ()
    teasers: tuple[str, ...] = ()
    # Only for its text: all that can be read on it and, if a browser drew it, the markup as drawn.
    text: str = field(default="", repr=False)
    markup: str = field(default="", repr=False)

    @property
    def has_content(self) -> bool:
        return any(found.content for found in self.media)

    def referer_for(self, url: str, document_url: str) -> str:
        return self.referers[url] if url in self.referers else referrers.referer(document_url, url)

    @property
    def media_urls(self) -> frozenset[str]:
        """Every address of a picture or video in the document, in any size."""
        return frozenset(found.url for found in self.media).union(self.renditions)
