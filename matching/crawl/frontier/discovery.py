"""Adds what documents point to, in bulk. Use it under `frontier_lock`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from matching.crawl.extraction import Extraction, Found, normalise, traps
from matching.crawl.extraction.normalisation import kind_by_name
from matching.crawl.frontier import renewals, scheduling, sightings
from matching.crawl.frontier.shapes import Shapes
from matching.crawl.models import Barred, FrameLink, Page, Sighting, Source, key_of
from protection.core.chunking import chunks

# Steps from one kind of page to another; paging through one kind is free.
MAX_DEPTH = 40
Role = Page.Role


def page_key(url: str) -> int:
    """The order of a page's parameters does not matter, though it is kept for the request."""
    path, mark, query = url.partition("?")
    return key_of(path + mark + "&".join(sorted(query.split("&"))) if "&" in query else url)


@dataclass(frozen=True, slots=True)
class _Link:
    url: str
    role: Role
    parent: Page | None
    modified: datetime | None = None
    media: tuple[Found, ...] = ()  # what a listing says is on that page
    only_if_known: bool = False


class Discoveries:
    """One source's finds from a batch of documents."""

    def __init__(self, source: Source, shapes: Shapes) -> None:
        self.source, self._shapes = source, shapes
        self._links: list[tuple[int, _Link]] = []
        self._seen: list[tuple[Found, int]] = []  # with the id of the document it was in
        self._documents: dict[int, Page] = {}
        self._referers: dict[str, str] = {}
        # The documents that were read, and whether that was all that they show.
        self.read: dict[int, bool] = {}
        self.fruitful: set[int] = set()  # documents that had media new to this source

    def add(self, page: Page, found: Extraction) -> None:
        self.add_media(page, found.media)
        self._referers |= found.referers
        if page.role == Role.VIEWER:
            return  # the one step has been taken
        scope = self.source.scope
        if page.role != Role.FRAME or page.address in scope:
            for url in found.viewers:
                if not scope.on_site(url):
                    self.add_page(url, Role.VIEWER, page)
            # An address that ends like a file may have turned out to be a viewer already.
            for url in filter(None, (normalise(each.url, page=True) for each in found.media if each.linked)):
                self._links.append((page_key(url), _Link(url, Role.VIEWER, page, only_if_known=True)))
            for url in found.links:
                if url in scope:
                    self.add_page(url, Role.PAGE, page)
            for url in found.listings:
                if scope.on_site(url):
                    self.add_page(url, Role.LISTING, page)
        for entry in found.entries:
            if entry.url in scope and (kind := kind_by_name(entry.url)):
                self.add_media(page, [Found(entry.url, kind)])
            elif entry.url in scope and entry.url != page.address:
                self._links.append(
                    (page_key(entry.url), _Link(entry.url, Role.PAGE, page, entry.modified, entry.media))
                )
            elif not scope.folder:
                self.add_media(page, entry.media)
        # A player may wrap another and a style sheet import another, but neither is a way to wander the web.
        nested = page.role != Role.PAGE and page.via == page.shape
        if not nested or (page.role == Role.FRAME and page.address in scope):
            for url in found.frames:
                self.add_page(url, Role.FRAME, page)
        if not nested and (page.role != Role.FRAME or page.address in scope):
            for url in found.stylesheets:
                self.add_page(url, Role.STYLESHEET, page)

    def add_page(self, url: str, role: Role, parent: Page | None) -> None:
        self._links.append((page_key(url), _Link(url, role, parent)))

    def add_media(self, document: Page, media: Iterable[Found]) -> None:
        self._documents[document.pk] = document
        self._seen += [(found, document.pk) for found in media]

    def save(self) -> None:
        self._save_pages()
        seen = renewals.under_known_addresses(self._seen)
        renewals.resume(seen, self.read)
        self.fruitful = sightings.save(self.source, seen, self._places(), self._referers)

    def _known(self, keys: Iterable[int]) -> dict[int, tuple[int, int, datetime | None]]:
        rows = Page.objects.filter(source=self.source).values_list("key", "pk", "role", "fetched_at")
        return {
            key: (pk, role, at) for chunk in chunks(keys) for key, pk, role, at in rows.filter(key__in=chunk)
        }

    def _save_pages(self) -> None:
        framed = [
            (link.parent.pk, link.url) for _, link in self._links if link.role == Role.FRAME and link.parent
        ]
        if renewed := renewals.known_frames(framed):
            self._links = [
                (renewed.get((link.parent.pk if link.parent else 0, link.url), key), link)
                for key, link in self._links
            ]
        first_links: dict[int, _Link] = {}
        for key, link in self._links:
            if not link.only_if_known:
                first_links.setdefault(key, link)
        known = self._known({key for key, _ in self._links})
        known |= self._known(
            self._create({key: link for key, link in first_links.items() if key not in known})
        )
        changed, frames = [], []
        for key, link in self._links:
            if key not in known:
                continue
            pk, role, fetched_at = known[key]
            self._seen += [(found, pk) for found in link.media]
            if role == Role.FILE and link.parent and not link.only_if_known:
                self.add_media(link.parent, [Found(link.url)])
            elif role in Page.SHOWN_IN_OTHERS and link.parent and link.parent.pk != pk:
                frames.append((pk, link.parent))
            elif link.modified and fetched_at and fetched_at < link.modified <= timezone.now():
                changed.append(pk)
        self._embed(frames)
        for ids in chunks(changed):
            idle = Page.objects.filter(pk__in=ids, due_at=None)
            scheduling.wake_hosts(idle.values_list("host", flat=True))
            idle.update(due_at=timezone.now(), priority=scheduling.NEW)

    def _create(self, links: dict[int, _Link]) -> list[int]:
        barred, rows = Barred.among(links), []
        for key, link in links.items():
            if key in barred:
                continue
            parent = link.parent
            shape = self._shapes.name_for(link.url) if link.role == Role.PAGE else link.role.name.lower()
            paging = parent is not None and link.role == Role.PAGE and shape == parent.shape and parent.depth
            depth = parent.depth + (not paging) if parent else 0
            full = self.source.pages_known >= self.source.max_pages
            if parent and (full or depth > MAX_DEPTH or traps.looks_endless(link.url)):
                self.source.links_skipped += 1
                self.source.cut_off |= full and link.role != Role.STYLESHEET
                continue
            self.source.pages_known += 1
            origin = (parent.pk, parent.shape) if parent else (None, "")
            rows.append((link.url, key, int(link.role), depth, shape, *origin, self._referers.get(link.url)))
        names = ("key", "role", "depth", "shape", "parent_id", "via", "referer")
        scheduling.add(Page(source=self.source), names, [row for row in rows if row[2] != Role.VIEWER])
        held = Page(source=self.source, tier=Page.Tier.HELD, due_at=None)
        scheduling.add(held, names, [row for row in rows if row[2] == Role.VIEWER])
        return [row[1] for row in rows]

    def _embed(self, frames: list[tuple[int, Page]]) -> None:
        """Records which pages show each frame, and passes on what is already known to be in it."""
        if not frames:
            return
        outer = _embedders({parent.pk for _, parent in frames if parent.role == Role.FRAME})
        pairs = {(frame, page) for frame, parent in frames for page in outer.get(parent.pk, [parent.pk])}
        FrameLink.objects.bulk_create(
            [FrameLink(frame_id=f, page_id=p) for f, p in pairs], ignore_conflicts=True
        )
        inside = defaultdict(list)
        for chunk in chunks({frame for frame, _ in pairs}):
            for frame, url in Sighting.objects.filter(page__in=chunk).values_list("page", "media__url"):
                inside[frame].append(Found(url))
        self._seen += [(found, page) for frame, page in pairs for found in inside[frame]]

    def _places(self) -> dict[int, list[int]]:
        """Where media counts as seen, for the documents that are only part of a page."""
        documents = self._documents.values()
        places = _embedders({page.pk for page in documents if page.role in Page.SHOWN_IN_OTHERS})
        for frame, pages in places.items():
            pages.append(frame)
        for sheet in (page for page in documents if page.role == Role.STYLESHEET):
            shown_on = sheet.parent
            while shown_on and shown_on.role in (Role.STYLESHEET, Role.FRAME):
                shown_on = shown_on.parent
            places[sheet.pk] = [(shown_on or sheet).pk]
        return places


def _embedders(frames: set[int]) -> dict[int, list[int]]:
    pages: dict[int, list[int]] = {}
    for chunk in chunks(frames):
        for frame, page in FrameLink.objects.filter(frame__in=chunk).values_list("frame", "page"):
            pages.setdefault(frame, []).append(page)
    return pages
