"""Matching's share of an item: its candidates, its watched pictures, and the files that were crawled."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from cases import minors
from matching.crawl import file_pages
from matching.digests import media_hash
from matching.models import Candidate, Location, LocationState, MatchKind, Watched
from matching.occurrences import Bond, Links, Occurrence, Shown
from matching.vision.copies import Fingerprint, Frame, frames_from_bytes
from protection.core.chunking import chunks

_CONFIRMED = Exists(Location.objects.filter(candidate=OuterRef("pk"), state=LocationState.CONFIRMED))


def _outline(candidate: Candidate, confirmed: bool) -> Occurrence:
    return Occurrence(
        Links(rows={candidate.pk: Bond.SAME}),
        candidate.pk,
        candidate.case_id,
        frames_from_bytes(candidate.frames),
        candidate.is_video,
        confirmed=confirmed,
        offered_as_copy=candidate.kind == MatchKind.COPY,
        traced=True,
    )


def _in_full(candidate: Candidate) -> Iterator[Occurrence]:
    """The candidate, then each of the different files that it groups."""
    files: dict[str, list[Location]] = defaultdict(list)
    for location in candidate.locations.all():
        files[location.content_hash].append(location)
    confirmed = {
        key for key, rows in files.items() if any(row.state == LocationState.CONFIRMED for row in rows)
    }
    outline = _outline(candidate, bool(confirmed))
    original = {candidate.copy_of: Bond.SAME if confirmed else Bond.COPY} if candidate.copy_of else {}
    yield replace(outline, links=Links(rows={**original, candidate.pk: Bond.SAME}))
    for place, (digest, locations) in enumerate(files.items()):
        # Its stored pictures were made from the first.
        bond = Bond.SAME if place == 0 or digest in confirmed else Bond.COPY
        urls = {row.media_url: Bond.SAME for row in locations if row.media_url}
        pages = {row.page_url for row in locations if row.page_url}
        links = Links(urls, {digest: Bond.SAME}, {candidate.pk: bond})
        bare_page = () if urls else {form for page in pages for form in minors.forms_of(page)}
        yield replace(
            outline,
            links=links,
            pages=pages if urls else (),
            bare_page=bare_page,
            confirmed=digest in confirmed,
        )


def of_watched(entry: Watched) -> Occurrence:
    links = Links(rows=dict.fromkeys(filter(None, (entry.pk, entry.origin)), Bond.SAME))
    frames = frames_from_bytes(entry.frames)
    # One with an origin is deleted when that is stopped, so only an imported hash is a row of the item.
    row = None if entry.origin else entry.pk
    return Occurrence(links, row, entry.case_id, frames, entry.is_video, traced=not entry.waiting)


def _crawled(urls: Collection[str] | None) -> Iterator[Occurrence]:
    for url, stored in file_pages.fingerprints(urls):
        yield Occurrence(Links(urls={url: Bond.SAME}), frames=[Frame(0, Fingerprint.from_bytes(stored))])


def occurrences_at(links: Links) -> Iterator[Occurrence]:
    places = Location.objects.filter(
        Q(media_hash__in=[media_hash(url) for url in links.urls]) | Q(content_hash__in=list(links.digests))
    )
    rows = list(links.rows)
    ids = {*rows, *places.values_list("candidate", flat=True)}
    ids.update(Candidate.objects.filter(copy_of__in=rows).values_list("pk", flat=True))
    for chunk in chunks(ids):
        for candidate in Candidate.objects.filter(pk__in=chunk).prefetch_related("locations"):
            yield from _in_full(candidate)
    yield from map(of_watched, Watched.objects.filter(Q(pk__in=rows) | Q(origin__in=rows)).defer("keypoints"))
    yield from _crawled(links.urls)


def all_occurrences(case_ids: Collection[UUID] | None, _urls: Collection[str]) -> Iterator[Occurrence]:
    wanted = Q() if case_ids is None else Q(case__in=case_ids)
    rows = Candidate.objects.filter(wanted).only("case_id", "kind", "frames", "is_video")
    for confirmed, condition in ((True, _CONFIRMED), (False, ~_CONFIRMED)):
        yield from (_outline(candidate, confirmed) for candidate in rows.filter(condition).iterator(200))
    yield from map(of_watched, Watched.objects.filter(wanted, origin=None).defer("keypoints").iterator(200))
    if case_ids is None:
        yield from _crawled(None)


def shown_on(pages: Collection[str]) -> Iterator[Shown]:
    for file in file_pages.files_on(pages):
        yield Shown(file.page_url, file.media_url, pages=file.pages, site_pages=file.site_pages)
    for chunk in chunks(map(media_hash, pages)):
        for location in Location.objects.filter(page_hash__in=chunk):
            if location.media_url:
                yield Shown(location.page_url, location.media_url, held=True)
