"""Tells a page's own pictures and videos from the site's boilerplate: logos, banners and side bars."""

from collections import defaultdict
from collections.abc import Collection

from matching import hooks
from matching.crawl.extraction.markup import is_boilerplate
from matching.occurrences import Shown

# A post's own picture is also on a listing or two. One on this many pages is there by design.
ALWAYS_FURNITURE_PAGES = 10


def _merged(reports: list[Shown]) -> Shown:
    return Shown(
        reports[0].page_url,
        reports[0].media_url,
        held=any(each.held for each in reports),
        pages=max(each.pages for each in reports),
        site_pages=max(each.site_pages for each in reports),
    )


def _is_boilerplate(file: Shown) -> bool:
    """A file that may show a client needs more against it, since a miss here leaves it open."""
    if is_boilerplate(file.media_url) and (not file.held or file.pages > 1):
        return True
    on_most = file.pages >= (3 if file.held else 2) and file.pages > file.site_pages / 2
    return on_most or file.pages >= ALWAYS_FURNITURE_PAGES


def own_media(pages: Collection[str]) -> set[str]:
    reports: dict[str, dict[str, list[Shown]]] = defaultdict(lambda: defaultdict(list))
    for found in hooks.shown_on(pages):
        for file in found:
            reports[file.page_url][file.media_url].append(file)
    own: set[str] = set()
    for by_file in reports.values():
        files = [_merged(each) for each in by_file.values()]
        # A page that shows nothing else is a repost, however many there are.
        reposted = [file for file in files if file.held and not is_boilerplate(file.media_url)]
        own.update(
            file.media_url for file in [each for each in files if not _is_boilerplate(each)] or reposted
        )
    return own
