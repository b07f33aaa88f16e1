"""Fetching and reading one document."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from matching.crawl import extraction
from matching.crawl.extraction import (
    BodyFormat,
    Extraction,
    Found,
    UnreadableDocument,
    Wall,
    normalise,
    sniff,
    wall_for,
)
from matching.crawl.extraction.normalisation import kind_by_name
from matching.crawl.extraction.walls import is_login_address
from matching.crawl.fetching.politeness import PAGE_LIMITS, Fetcher, refuse_errors
from matching.crawl.fetching.results import FetchedPage, Problem
from matching.crawl.models import Page, key_of
from protection import net

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
LISTING_LIMITS = replace(PAGE_LIMITS, max_bytes=extraction.MAX_SITEMAP_BYTES, seconds=600)
MAX_VALIDATOR_LENGTH = 256

# Takes a page's text and address, and gives what else is in it.
SiteSkill = Callable[[str, str], Extraction]


def fetch_page(fetcher: Fetcher, page: Page, referer: str, skill: SiteSkill | None = None) -> FetchedPage:
    headers = {"Accept": ACCEPT, "Referer": referer}
    headers |= {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    limits = LISTING_LIMITS if page.role == Page.Role.LISTING else PAGE_LIMITS
    scope = fetcher.source.scope
    within = {Page.Role.PAGE: scope, Page.Role.LISTING: replace(scope, folder="")}.get(Page.Role(page.role))
    if within and page.url not in within:
        raise Problem("left_source")  # the source was narrowed after this page was found
    if page.depth == 0 and page.role == Page.Role.PAGE:
        try:
            fetcher.check(page.url)
        finally:
            named = (normalise(url, page.url) for url in fetcher.politeness.robots.sitemaps)
            fetcher.outcome.sitemaps += filter(None, named)
    with fetcher.open(page.url, {k: v for k, v in headers.items() if v}, limits, within=within) as download:
        url = (normalise(download.url, page=True) if download.redirects else None) or page.url
        if download.status == 304:
            return FetchedPage(url, page.etag, page.last_modified, page.digest, problem=_standing_wall(page))
        if 300 <= download.status < 400 and "location" in download.headers:
            return _turned_away(url, download)
        head, chunks = fetcher.peek(download)
        if not download.ok:
            _refuse(download, chunks)
        if kind := sniff(head).kind:
            return FetchedPage(url, found=Extraction(media=(Found(page.url, kind),)), problem="file")
        if sniff(head) is BodyFormat.OTHER:
            return FetchedPage(url, found=Extraction(), problem="not_a_page")
        body = b"".join(chunks)
    validators = [download.headers.get(name, "") for name in ("etag", "last-modified")]
    etag, last_modified = (value if len(value) <= MAX_VALIDATOR_LENGTH else "" for value in validators)
    document = FetchedPage(url, etag, last_modified, key_of(body), problem=_standing_wall(page))
    if document.digest == page.digest:
        return document
    content_type = download.content_type
    if page.role == Page.Role.STYLESHEET and sniff(body) is BodyFormat.TEXT:
        content_type = "text/css"
    return _read(document, body, content_type, download.url, skill)


def _standing_wall(page: Page) -> str:
    """A wall is still there if the page has not changed. Any other problem is over."""
    return page.problem if page.problem in tuple(Wall) else ""


def _read(
    document: FetchedPage, body: bytes, content_type: str, url: str, skill: SiteSkill | None
) -> FetchedPage:
    try:
        found = extraction.extract(body, content_type, url)
    except UnreadableDocument as error:
        raise Problem(error.reason) from None
    skill_found = None
    if skill and sniff(body) in (BodyFormat.HTML, BodyFormat.TEXT):
        more = skill(extraction.decode(body, content_type, url)[0], url)
        skill_found = len(more.media)
        wall = None if more.media else found.wall
        found = replace(found, media=more.media + found.media, links=found.links + more.links, wall=wall)
    return replace(document, found=found, problem=found.wall or "", skill_found=skill_found)


def _turned_away(url: str, download: net.Download) -> FetchedPage:
    """A redirect out of the source. Only a file may be taken from there."""
    onward = normalise(download.headers["location"], download.url)
    if onward and (kind := kind_by_name(onward)):
        return FetchedPage(url, found=Extraction(media=(Found(onward, kind),)))
    raise Problem(Wall.LOGIN if onward and is_login_address(onward) else "left_source")


def _refuse(download: net.Download, chunks: Iterator[bytes]) -> None:
    body, in_page = b"".join(chunks), None
    if sniff(body) is BodyFormat.HTML:
        try:
            in_page = extraction.extract(body, download.content_type, download.url).wall
        except UnreadableDocument:
            in_page = None
    if wall := wall_for(download.status, in_page):
        raise Problem(wall, passing=download.status == 429)
    refuse_errors(download)
