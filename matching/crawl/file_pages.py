"""What the crawl knows of where a file is shown, and of what it looks like."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from matching.crawl.frontier.discovery import page_key
from matching.crawl.handoff import page_urls
from matching.crawl.models import Media, Page, Sighting, Source, key_of
from protection.core.chunking import chunks

# Counting stops here: by then a file is plainly part of the site's design.
COUNT_UP_TO = 20


@dataclass(frozen=True)
class OnPage:
    page_url: str
    media_url: str
    # The source's pages that show this file, and those that show any.
    pages: int
    site_pages: int


def files_on(urls: Collection[str]) -> Iterator[OnPage]:
    by_key = {page_key(url): url for url in urls}
    for chunk in chunks(by_key):
        for page in Page.objects.filter(source__in=Source.objects.all(), key__in=chunk):
            site = Page.objects.filter(source=page.source_id, role=Page.Role.PAGE)
            illustrated = site.filter(Exists(Sighting.objects.filter(page=OuterRef("pk"))))
            site_pages = illustrated[:COUNT_UP_TO].count()
            for media_id, url in page.sightings.values_list("media", "media__url"):
                seen = Sighting.objects.filter(media=media_id, page__source=page.source_id)
                pages = seen.filter(page__role=Page.Role.PAGE)[:COUNT_UP_TO].count()
                yield OnPage(by_key[page.key], url, pages, site_pages)


def key_of_file(url: str) -> int:
    return key_of(url)


def key_of_page(url: str) -> int:
    return page_key(url)


def addresses_of_page(key: int) -> list[str]:
    pages = Page.objects.filter(source__in=Source.objects.all(), key=key)
    return list(pages.values_list("url", flat=True))


def places_of(key: int) -> tuple[str, list[str]] | None:
    """The file's address and its pages, unless the crawl has forgotten it."""
    media = Media.objects.filter(key=key).first()
    return (media.url, page_urls([media])[media.pk]) if media else None


def fingerprints(urls: Collection[str] | None = None) -> Iterator[tuple[str, bytes]]:
    """Of the analysed pictures at these addresses, or of them all."""
    rows = Media.objects.exclude(fingerprint=b"").values_list("url", "fingerprint")
    parts = [rows] if urls is None else [rows.filter(key__in=chunk) for chunk in chunks(map(key_of, urls))]
    return ((url, bytes(stored)) for part in parts for url, stored in part.iterator())
