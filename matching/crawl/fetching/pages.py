"""Fetching and reading one document."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from matching.crawl import extraction
from matching.crawl.extraction import (
    BodyFormat,
    Extraction,
    Found,
    MediaKind,
    Purpose,
    UnreadableDocument,
    Wall,
    normalise,
    sniff,
    wall_for,
)
from matching.crawl.extraction.normalisation import kind_by_name
from matching.crawl.extraction.sandbox.pool import page_text
from matching.crawl.extraction.walls import is_login_address
from matching.crawl.fetching import documents
from matching.crawl.fetching.files import store_inlined
from matching.crawl.fetching.politeness import Fetcher
from matching.crawl.fetching.results import FetchedPage, PageText, Problem
from matching.crawl.fetching.visitor import PAGE_LIMITS, refuse_errors
from matching.crawl.models import Page, key_of
from matching.crawl.scope import Scope
from protection import net

LISTING_LIMITS = replace(PAGE_LIMITS, max_bytes=extraction.MAX_SITEMAP_BYTES, seconds=600)
MAX_VALIDATOR_LENGTH = 256

# Takes a page's text and address, and gives what else is in it.
SiteSkill = Callable[[str, str], Extraction]


def fetch_page(
    fetcher: Fetcher, page: Page, referer: str, skill: SiteSkill | None = None, text_generation: int = 0
) -> FetchedPage:
    """A page's move is a link like any other. That of a frame or a viewer is followed here."""
    document, visited = _fetch(fetcher, page, referer, skill, text_generation), [page.url]
    while page.role in Page.SHOWN_IN_OTHERS and document.found and not document.found.has_content:
        if (onward := documents.next_move(document.found, visited)) is None:
            break
        visited.append(onward)
        referer = document.found.referer_for(onward, document.url)
        if page.role == Page.Role.VIEWER and onward not in Scope.of(page.url):
            document = _only_a_file(document.url, onward)
        else:
            # Without validators, since they would be taken for those of the first address.
            moved = _fetch(fetcher, Page(url=onward, role=page.role, depth=page.depth), referer, skill)
            document = replace(moved, etag="", last_modified="", digest=None)
    found = document.found
    if found and page.role == Page.Role.PAGE and _only_leads_away(found, fetcher.source.scope):
        document = replace(document, problem=document.problem or _why_away(found.onward))
    inlined = store_inlined(found.inlined if found else {})
    return replace(document, cookies=fetcher.cookies.dump(), inlined=inlined, text_generation=text_generation)


def _fetch(
    fetcher: Fetcher, page: Page, referer: str, skill: SiteSkill | None, text_generation: int = 0
) -> FetchedPage:
    headers, purpose = documents.page_headers(referer), purpose_of(page, text_generation)
    owes_text = purpose is Purpose.TEXT and (page.text_generation or 0) < text_generation
    if not owes_text:
        headers |= {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    limits = LISTING_LIMITS if page.role == Page.Role.LISTING else PAGE_LIMITS
    scope = fetcher.source.scope
    within = {Page.Role.PAGE: scope, Page.Role.LISTING: replace(scope, folder="")}.get(Page.Role(page.role))
    if within and page.url not in within:
        raise Problem("left_source")  # the source was narrowed after this page was found
    if page.role == Page.Role.VIEWER:
        within = Scope.of(page.url)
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
            return _only_a_file(url, normalise(download.headers["location"], download.url))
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
    if document.digest != page.digest:
        document = _read(
            document, page, download, body, None if purpose is Purpose.VIEWER else skill, purpose
        )
        words = document.found.text if document.found else ""
    else:
        words = _words(download, body) if owes_text else ""
    return (
        replace(document, text=PageText(page.pk, url, download.content_type, words, body))
        if words
        else document
    )


def _words(download: net.Download, body: bytes) -> str:
    if sniff(body) not in (BodyFormat.HTML, BodyFormat.TEXT):
        return ""
    try:
        return page_text(body, download.content_type, download.url)
    except UnreadableDocument as error:
        raise Problem(error.reason) from None


def purpose_of(page: Page, text_generation: int = 0) -> Purpose:
    if text_generation and page.role == Page.Role.PAGE:
        return Purpose.TEXT
    return Purpose.VIEWER if page.role == Page.Role.VIEWER else Purpose.SEARCH


def _standing_wall(page: Page) -> str:
    """A wall is still there if the page has not changed. Any other problem is over."""
    return page.problem if page.problem in (*Wall, "left_source") else ""


def _read(
    document: FetchedPage,
    page: Page,
    download: net.Download,
    body: bytes,
    skill: SiteSkill | None,
    purpose: Purpose,
) -> FetchedPage:
    is_css = page.role == Page.Role.STYLESHEET and sniff(body) is BodyFormat.TEXT
    content_type, url = "text/css" if is_css else download.content_type, download.url
    try:
        found = documents.read(download, body, purpose, content_type)
    except UnreadableDocument as error:
        raise Problem(error.reason) from None
    skill_found = None
    if skill and sniff(body) in (BodyFormat.HTML, BodyFormat.TEXT):
        more = skill(extraction.decode(body, content_type, url)[0], url)
        skill_found = len(more.media)
        wall = None if more.media else found.wall
        found = replace(
            found, has_video=found.has_video or any(m.kind is MediaKind.VIDEO for m in more.media)
        )
        found = replace(found, media=more.media + found.media, links=found.links + more.links, wall=wall)
    return replace(document, found=found, problem=found.wall or "", skill_found=skill_found)


def _only_a_file(url: str, onward: str | None) -> FetchedPage:
    """For a move out of the source, or out of a viewer's host."""
    if onward and (kind := kind_by_name(onward)):
        return FetchedPage(url, found=Extraction(media=(Found(onward, kind),)))
    raise Problem(_why_away(onward))


def _only_leads_away(found: Extraction, scope: Scope) -> bool:
    return bool(found.onward) and not found.has_content and not any(url in scope for url in found.links)


def _why_away(onward: str | None) -> str:
    return Wall.LOGIN if onward and is_login_address(onward) else "left_source"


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
