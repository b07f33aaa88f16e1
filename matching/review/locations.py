"""A candidate's locations: making them, forgetting a stranger's, and getting them back."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from cases.models import Case
from matching.crawl import file_pages
from matching.digests import media_hash
from matching.models import Candidate, Location, LocationState
from protection.core.links import without_anchor
from protection.vault import keys


def place_hash(page_url: str, media_url: str) -> str:
    return keys.lookup_hash("candidate-place", f"{page_url}\n{media_url}")


def new(candidate: Candidate, page_url: str, media_url: str, content: str, seconds: float | None) -> Location:
    return Location(
        case_id=candidate.case_id,
        candidate=candidate,
        page_url=page_url,
        media_url=media_url,
        seconds=seconds,
        place_hash=place_hash(page_url, media_url),
        page_hash=media_hash(page_url),
        # What stops a page without a file is its own address.
        media_hash=media_hash(media_url or without_anchor(page_url)),
        content_hash=content,
    )


def confirmed(case: Case, pairs: Collection[tuple[str, str]]) -> QuerySet[Location]:
    """The confirmed locations at these pairs of page and file."""
    return Location.objects.filter(
        case=case,
        state=LocationState.CONFIRMED,
        media_hash__in=[media_hash(url or without_anchor(page)) for page, url in pairs],
        place_hash__in=[place_hash(*pair) for pair in pairs],
    )


def forget(candidate: Candidate) -> None:
    """Where a stranger's picture is, is not ours to keep. The hashes stay, so that it does not return."""
    for location in candidate.locations.filter(crawl_key=None):
        page, mark, anchor = location.page_url.partition("#")
        key = file_pages.key_of_file(location.media_url)
        location.crawl_key = key if location.media_url else [file_pages.key_of_page(page), mark + anchor]
        location.page_url = location.media_url = location.page_hash = ""
        location.save()


def recall(candidate: Candidate) -> None:
    """Asks the crawl for the forgotten addresses. One that it has forgotten too stays empty."""
    for location in candidate.locations.exclude(crawl_key=None):
        if isinstance(location.crawl_key, list):
            key, anchor = location.crawl_key
            url, pages = "", [page + anchor for page in file_pages.addresses_of_page(key)]
        else:
            url, pages = file_pages.places_of(location.crawl_key) or ("", [])
        if page := next(
            (each for each in [*pages, url] if place_hash(each, url) == location.place_hash), None
        ):
            fill_in(location, page, url)


def fill_in(location: Location, page_url: str, media_url: str) -> None:
    location.page_url, location.media_url, location.crawl_key = page_url, media_url, None
    location.page_hash = media_hash(page_url)
    location.save()


def files_of(case: Case, candidate_id: UUID) -> set[str]:
    return {row.media_url for row in Location.objects.filter(case=case, candidate=candidate_id)}
