"""Adds what documents point to, in bulk. Use it under `frontier_lock`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count
from django.utils import timezone

from matching.crawl import frontier
from matching.crawl.bulk import chunks
from matching.crawl.extraction import Extraction, Found, traps
from matching.crawl.extraction.addresses import kind_by_name
from matching.crawl.models import Barred, Embedding, Media, Page, Sighting, Source, key_of
from matching.crawl.scope import host_of
from matching.crawl.shapes import Shapes
from protection.jobs import dispatch

# Steps from one kind of page to another; paging through one kind is free.
MAX_DEPTH = 40
# A logo is on every page. No takedown needs more places than this for one file.
MAX_SIGHTINGS = 1000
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


class Discoveries:
    """One source's finds from a batch of documents."""

    def __init__(self, source: Source, shapes: Shapes) -> None:
        self.source, self._shapes = source, shapes
        self._links: list[tuple[int, _Link]] = []
        self._seen: list[tuple[Found, int]] = []  # with the id of the document it was in
        self._documents: dict[int, Page] = {}
        self._hosts: set[int] = set()
        self.fruitful: set[int] = set()  # documents that had media new to this source

    def add(self, page: Page, found: Extraction) -> None:
        self.add_media(page, found.media)
        scope = self.source.scope
        if page.role != Role.FRAME or page.address in scope:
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
        # A player may wrap another, but frames must not become a way to wander the web.
        if page.role != Role.FRAME or page.via != page.shape or page.address in scope:
            for url in found.frames:
                self.add_page(url, Role.FRAME, page)
        if page.role != Role.FRAME or page.address in scope:
            for url in found.stylesheets:
                self.add_page(url, Role.STYLESHEET, page)

    def add_page(self, url: str, role: Role, parent: Page | None) -> None:
        self._links.append((page_key(url), _Link(url, role, parent)))

    def add_media(self, document: Page, media: Iterable[Found]) -> None:
        self._documents[document.pk] = document
        self._seen += [(found, document.pk) for found in media]

    def save(self) -> None:
        self._save_pages()
        self._save_media()
        frontier.rouse(self._hosts)

    def _save_pages(self) -> None:
        known: dict[int, tuple[int, int, datetime | None]] = {}
        for chunk in chunks({key for key, _ in self._links}):
            rows = Page.objects.filter(source=self.source, key__in=chunk)
            known |= {
                key: (pk, role, at)
                for key, pk, role, at in rows.values_list("key", "pk", "role", "fetched_at")
            }
        made = self._create({key: link for key, link in reversed(self._links) if key not in known})
        changed, frames = [], []
        for key, link in self._links:
            if key not in known and key not in made:
                continue
            pk, role, fetched_at = known.get(key) or (made[key].pk, link.role, None)
            self._seen += [(found, pk) for found in link.media]
            if role == Role.FILE and link.parent:
                self.add_media(link.parent, [Found(link.url)])
            elif role == Role.FRAME and link.parent and link.parent.pk != pk:
                frames.append((pk, link.parent))
            elif link.modified and fetched_at and fetched_at < link.modified <= timezone.now():
                changed.append(pk)
        self._embed(frames)
        for ids in chunks(changed):
            idle = Page.objects.filter(pk__in=ids, due_at=None)
            self._hosts.update(idle.values_list("host", flat=True))
            idle.update(due_at=timezone.now(), priority=frontier.NEW)

    def _create(self, links: dict[int, _Link]) -> dict[int, Page]:
        barred, now, made = _barred(links), timezone.now(), {}
        for key, link in reversed(links.items()):
            if key in barred:
                continue
            parent = link.parent
            shape = self._shapes.name_for(link.url) if link.role == Role.PAGE else link.role.name.lower()
            paging = parent is not None and link.role == Role.PAGE and shape == parent.shape and parent.depth
            depth = parent.depth + (not paging) if parent else 0
            full = self.source.pages_known >= self.source.max_pages
            if parent and (full or depth > MAX_DEPTH or traps.looks_endless(link.url)):
                self.source.links_skipped += 1
                continue
            self.source.pages_known += 1
            made[key] = Page(
                source_id=self.source.pk,
                key=key,
                url=link.url,
                role=link.role,
                parent_id=parent.pk if parent else None,
                depth=depth,
                shape=shape,
                via=parent.shape if parent else "",
                due_at=now,
            )
        self._insert(Page, list(made.values()))
        return made

    def _insert(self, model: type[Page] | type[Media], rows: list) -> None:
        hosts = frontier.host_ids(host_of(row.url) for row in rows)
        for row in rows:
            row.host_id = hosts[host_of(row.url)]
        model.objects.bulk_create(rows, batch_size=1000)
        self._hosts.update(hosts.values())

    def _embed(self, frames: list[tuple[int, Page]]) -> None:
        """Records which pages show each frame, and passes on what is already known to be in it."""
        if not frames:
            return
        outer = _embedders({parent.pk for _, parent in frames if parent.role == Role.FRAME})
        pairs = {(frame, page) for frame, parent in frames for page in outer.get(parent.pk, [parent.pk])}
        Embedding.objects.bulk_create(
            [Embedding(frame_id=f, page_id=p) for f, p in pairs], ignore_conflicts=True
        )
        inside = defaultdict(list)
        for chunk in chunks({frame for frame, _ in pairs}):
            for frame, url in Sighting.objects.filter(page__in=chunk).values_list("page", "media__url"):
                inside[frame].append(Found(url))
        self._seen += [(found, page) for frame, page in pairs for found in inside[frame]]

    def _save_media(self) -> None:
        seen = [(key_of(found.url), found, document) for found, document in self._seen]
        known: dict[int, Media] = {}
        for chunk in chunks({key for key, _, _ in seen}):
            rows = Media.objects.filter(key__in=chunk).only("key", "stage", "generation", "source", "host")
            known |= {row.key: row for row in rows}
        barred, now, made = _barred({key for key, _, _ in seen if key not in known}), timezone.now(), {}
        for key, found, document in seen:
            if key not in known and key not in made and key not in barred:
                made[key] = Media(
                    key=key,
                    url=found.url,
                    kind=found.kind,
                    source_id=self.source.pk,
                    page_id=document,
                    due_at=now,
                )
                self.fruitful.add(document)
            elif key in known and known[key].source_id != self.source.pk:
                self.fruitful.add(document)
                self._adopt(known[key], document)
        self._insert(Media, list(made.values()))
        self.source.media_found += len(made)
        rows_by_key, places = known | made, self._places()
        wanted = {
            (rows_by_key[key].pk, page): rows_by_key[key]
            for key, _, document in seen
            if key in rows_by_key
            for page in places.get(document, [document])
        }
        _save_sightings(wanted, {row.pk for row in known.values()})

    def _adopt(self, media: Media, document: int) -> None:
        """A paused source must not keep a file from being fetched for an active one."""
        stuck = Media.objects.filter(pk=media.pk, stage=Media.Stage.FETCH, source__state=Source.State.PAUSED)
        if media.stage == Media.Stage.FETCH and stuck.update(source=self.source, page=document):
            self._hosts.add(media.host_id)

    def _places(self) -> dict[int, list[int]]:
        """Where media counts as seen, for the documents that are only part of a page."""
        documents = self._documents.values()
        places = _embedders({page.pk for page in documents if page.role == Role.FRAME})
        for frame, pages in places.items():
            pages.append(frame)
        parts = (page for page in documents if page.role == Role.STYLESHEET)
        return places | {page.pk: [page.parent_id] for page in parts if page.parent_id}


def _barred(keys: Iterable[int]) -> set[int]:
    return {
        key
        for chunk in chunks(keys)
        for key in Barred.objects.filter(key__in=chunk).values_list("key", flat=True)
    }


def _embedders(frames: set[int]) -> dict[int, list[int]]:
    pages: dict[int, list[int]] = {}
    for chunk in chunks(frames):
        for frame, page in Embedding.objects.filter(frame__in=chunk).values_list("frame", "page"):
            pages.setdefault(frame, []).append(page)
    return pages


def _save_sightings(wanted: dict[tuple[int, int], Media], old_media: set[int]) -> None:
    counts: Counter[int] = Counter()
    for chunk in chunks(old_media):
        counts.update(
            dict(Sighting.objects.filter(media__in=chunk).values_list("media").annotate(Count("pk")))
        )
    now, rows = timezone.now(), []
    for (media_id, page_id), media in wanted.items():
        counts[media_id] += 1
        if counts[media_id] <= MAX_SIGHTINGS:
            # Media that has yet to be fetched for the first time will be analysed with all its places.
            unfetched = media.stage == Media.Stage.FETCH and media.generation is None
            rows.append(Sighting(media_id=media_id, page_id=page_id, due_at=None if unfetched else now))
    Sighting.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)
    if any(row.due_at for row in rows):
        dispatch.wake(frontier.LOCATIONS)
