"""The files of one post on a crawled page, and fetching them again on their source's terms."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from django.conf import settings
from django.db.models import Count

from matching.crawl import scratch
from matching.crawl.extraction import MediaKind, UnreadableDocument
from matching.crawl.extraction.links.signed import unsigned
from matching.crawl.extraction.markup import is_boilerplate
from matching.crawl.extraction.results import PagePosts
from matching.crawl.extraction.sandbox.pool import page_posts
from matching.crawl.fetching import documents
from matching.crawl.fetching.files import fetch_file
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.session import FetchSession
from matching.crawl.fetching.visitor import refuse_errors
from matching.crawl.frontier.discovery import page_key
from matching.crawl.models import Media, Page, Sighting, key_of
from protection.core.chunking import chunks

# A page with more is an index, whatever it looks like.
MOST_ON_A_PAGE = 3000
# A file on this many of a site's pages, and on half of those counted, is part of its design.
REPEATED_PAGES, COUNT_UP_TO = 3, 20


@dataclass(frozen=True)
class FileAtHand:
    content: IO[bytes]
    is_video: bool


def page_showing(page_url: str, media_url: str) -> Page | None:
    seen = Sighting.objects.filter(media__key=key_of(media_url), page__role=Page.Role.PAGE)
    return next((row.page for row in seen.select_related("page") if row.page.address == page_url), None)


def on_page(page: Page) -> list[Media]:
    """Without those that could not be read, or may not be."""
    rows = Media.objects.filter(sightings__page=page).exclude(stage=Media.Stage.FAILED)
    return list(rows.defer("fingerprint").order_by("pk")[:MOST_ON_A_PAGE])


def _documents(page: Page, urls: Collection[str]) -> list[Page]:
    rows = Page.objects.filter(source=page.source_id, role__in=Page.SHOWN_IN_OTHERS)
    return [row for chunk in chunks(map(page_key, urls)) for row in rows.filter(key__in=chunk)]


def has_unread(page: Page, urls: Collection[str]) -> bool:
    return any(row.due_at and not row.problem for row in _documents(page, urls))


def within(page: Page, files: list[Media], media: Collection[str], inner: Collection[str]) -> list[Media]:
    """Those of the page's files that are among these, or are in these frames and viewer pages."""
    order = {unsigned(url): place for place, url in enumerate(media)}
    inside = set(Sighting.objects.filter(page__in=_documents(page, inner)).values_list("media", flat=True))
    found = [each for each in files if unsigned(each.url) in order or each.pk in inside]
    return sorted(found, key=lambda each: order.get(unsigned(each.url), -1))


def beside(page: Page, read: PagePosts, media_url: str) -> list[Media]:
    """The files of the post that shows this one. None if it only leads to another page, or is the site's."""
    files = on_page(page)
    anchor = next((each for each in files if each.url == media_url), None)
    if anchor is None:
        return []
    drawn = _drawn(page, files, read) if len(read.posts) == 1 else []
    for post in read.posts:
        if anchor in drawn or within(page, [anchor], post.shows, post.documents):
            own = dict.fromkeys([anchor, *within(page, files, post.media, post.documents), *drawn])
            return without_design(page, list(own), like=anchor)
    return []


def _drawn(page: Page, files: list[Media], read: PagePosts) -> list[Media]:
    """What only the browser saw. Nothing says where on the page it was."""
    if not page.needs_browser:
        return []
    named = set(map(unsigned, read.named))
    unnamed = [each for each in files if unsigned(each.url) not in named and not is_boilerplate(each.url)]
    from_pages = Page.objects.filter(pk__in={each.page_id for each in unnamed}, role=Page.Role.PAGE)
    ids = set(from_pages.values_list("pk", flat=True))
    return [each for each in unnamed if each.page_id in ids]


def without_design(page: Page, files: list[Media], like: Media | None = None) -> list[Media]:
    """A post's own files are on its indexes too, so one that is on no more pages than `like` stays."""
    seen = Sighting.objects.filter(page__source=page.source_id, page__role=Page.Role.PAGE)
    counts: dict[int, int] = {}
    for chunk in chunks(each.pk for each in files):
        counts |= dict(seen.filter(media__in=chunk).values_list("media").annotate(Count("pk")))
    site = Page.objects.filter(source=page.source_id, role=Page.Role.PAGE, has_content=True)
    repeated = max(REPEATED_PAGES, site[:COUNT_UP_TO].count() / 2, counts.get(like.pk, 0) + 1 if like else 0)
    return [each for each in files if counts.get(each.pk, 0) < repeated]


class PostVisit(FetchSession):
    """Its methods raise `Problem` or `Postponed`."""

    def __init__(self, page: Page) -> None:
        super().__init__(page.source)
        self._page = page

    def posts(self) -> PagePosts:
        page, fetcher = self._page, self.fetcher(self._page.address)
        headers = documents.page_headers(
            fetcher.come_from(Page.objects.filter(pk=page.parent_id or 0).first(), page)
        )
        with fetcher.open(page.address, headers, within=self.source.scope) as download:
            refuse_errors(download)
            body = b"".join(fetcher.chunks(download))
        page.cookies = fetcher.cookies.dump() or page.cookies
        try:
            return page_posts(body, download.content_type, download.url)
        except UnreadableDocument as error:
            raise Problem(error.reason) from None

    @contextmanager
    def file(self, media: Media) -> Iterator[FileAtHand]:
        url = media.link or media.url
        shown_on = (
            self._page if media.page_id == self._page.pk else Page.objects.filter(pk=media.page_id).first()
        )
        fetcher, store = self.fetcher(url), scratch.store()
        referer = fetcher.come_from(shown_on, media)
        fetched = fetch_file(fetcher, url, referer, settings.MAX_VIDEO_BYTES, read_at_once=True)
        try:
            if fetched.kind is MediaKind.IMAGE:
                yield FileAtHand(io.BytesIO(store.read(fetched.name, fetched.size)), is_video=False)
            else:
                with store.open(fetched.name, fetched.size) as content:
                    yield FileAtHand(content, is_video=True)
        except scratch.Lost:
            raise Problem("scratch_lost", passing=True) from None
        finally:
            store.delete([(fetched.name, fetched.size)])
