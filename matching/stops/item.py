"""One item, worked out in memory from what every app holds. Nothing here writes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Self, TypeVar
from uuid import UUID

from cases import minors
from cases.models import MinorStop, StoppedUrl
from matching import hooks
from matching.models import StoppedFile, StoppedRow
from matching.occurrences import Bond, Links, Occurrence
from matching.stops import boilerplate
from matching.stops.hashes import Hashes
from matching.vision.copies import Frame, frames_from_bytes, frames_to_bytes
from protection.vault import keys

Key = TypeVar("Key", str, UUID)

# So many addresses, digests or ids go into one query.
AT_ONCE = 300


@dataclass(frozen=True)
class ItemHashes:
    """Hashes of the item."""

    frames: Sequence[Frame] = field(repr=False)
    is_video: bool


@dataclass(frozen=True)
class _Confirmed:
    """A confirmed candidate that is certainly the item."""

    case_id: UUID | None
    offered_as_copy: bool


def _taken(pending: set[Key], bonds: dict[Key, Bond]) -> dict[Key, Bond]:
    return {(key := pending.pop()): bonds[key] for _ in range(min(AT_ONCE, len(pending)))}


class Item:
    def __init__(self, item_id: UUID) -> None:
        self.id = item_id
        self.urls: dict[str, Bond] = {}
        self.digests: dict[str, Bond] = {}
        self.rows: dict[UUID, Bond] = {}
        self.pictures: dict[str, ItemHashes] = {}
        self.case_of: dict[UUID, UUID] = {}
        # The cases in which each address and page was met, with None for the crawl.
        self.url_cases: dict[str, set[UUID | None]] = {}
        self.page_cases: dict[str, set[UUID | None]] = {}
        self.traced_in: set[UUID | None] = set()
        # Addresses that were erased with the stop's case, by keyed hash.
        self._unlisted: dict[str, Bond] = {}
        self._confirmed: dict[_Confirmed, dict[str, ItemHashes]] = {}
        self._hashes: Hashes[_Confirmed | None] | None = None
        self._new_urls: set[str] = set()
        self._new_digests: set[str] = set()
        self._new_rows: set[UUID] = set()

    @classmethod
    def load(cls, item_id: UUID) -> Self:
        item = cls(item_id)
        marks = StoppedUrl.objects.filter(item=item_id).values_list("hash", "certain")
        item._unlisted = {found: Bond.of(certain) for found, certain in marks}
        for stop in MinorStop.objects.filter(pk=item_id, lifted_at=None):
            item.urls = {url: item._unlisted.pop(minors.address_hash(url), Bond.MATCH) for url in stop.urls}
        for file in StoppedFile.objects.filter(item=item_id):
            if file.frames:
                item.pictures[file.digest] = ItemHashes(frames_from_bytes(file.frames), file.is_video)
            else:
                item.digests[file.digest] = Bond.of(file.certain)
        for row in StoppedRow.objects.filter(item=item_id):
            item.rows[row.row], item.case_of[row.row] = Bond.of(row.certain), row.case_id
        return item

    def add(self, links: Links, bond: Bond = Bond.SAME) -> None:
        self._raise(self.urls, self._new_urls, links.urls.items(), bond)
        self._raise(self.digests, self._new_digests, links.digests.items(), bond)
        self._raise(self.rows, self._new_rows, links.rows.items(), bond)

    @staticmethod
    def _raise(bonds: dict[Key, Bond], new: set[Key], links: Iterable[tuple[Key, Bond]], bond: Bond) -> None:
        for key, own in links:
            if min(own, bond) > bonds.get(key, -1):
                bonds[key] = min(own, bond)
                new.add(key)

    def add_picture(self, picture: ItemHashes) -> str:
        key = keys.lookup_hash("stop-frames", frames_to_bytes(picture.frames).hex())
        if key not in self.pictures:
            self.pictures[key], self._hashes = picture, None
        return key

    def add_own_media(self, pages: Collection[str]) -> None:
        """Only for the addresses that a person stopped, and before the crawl forgets them."""
        self.add(Links(urls=dict.fromkeys(boilerplate.own_media(pages), Bond.SAME)))

    def _bond_of_url(self, url: str) -> Bond | None:
        if url in self.urls or not self._unlisted:
            return self.urls.get(url)
        return self._unlisted.get(minors.address_hash(url))

    def _bonds(self, occurrence: Occurrence) -> Iterator[Bond | None]:
        for url, own in occurrence.links.urls.items():
            if (bond := self._bond_of_url(url)) is not None:
                yield min(own, bond)
        yield from (
            min(own, self.digests[key])
            for key, own in occurrence.links.digests.items()
            if key in self.digests
        )
        yield from (
            min(own, self.rows[key]) for key, own in occurrence.links.rows.items() if key in self.rows
        )
        yield from map(self._bond_of_url, occurrence.bare_page)
        if occurrence.shows and all(self._bond_of_url(url) is not None for url in occurrence.shows):
            yield Bond.MATCH
        yield self._bond_by_hash(occurrence)

    def _bond_by_hash(self, occurrence: Occurrence) -> Bond | None:
        if not occurrence.frames or not self.pictures:
            return None
        if self._hashes is None:
            groups = [(None, self.pictures), *self._confirmed.items()]
            self._hashes = Hashes(
                (owner, each.frames, each.is_video) for owner, group in groups for each in group.values()
            )
        alike = self._hashes.like(occurrence.frames, occurrence.is_video)
        # Staff confirmed both in one case, one of them as the other's copy.
        if occurrence.confirmed and any(
            other
            and other.case_id == occurrence.case_id
            and (other.offered_as_copy or occurrence.offered_as_copy)
            for other in alike
        ):
            return Bond.SAME
        return Bond.MATCH if alike else None

    def admit(self, occurrence: Occurrence) -> bool:
        """Takes it in, if it belongs."""
        bond = max((each for each in self._bonds(occurrence) if each is not None), default=None)
        if bond is None:
            return False
        self.add(occurrence.links, bond)
        self.add(Links(digests=dict.fromkeys(occurrence.attachments, Bond.SAME)), bond)
        if occurrence.row and occurrence.case_id:
            self.case_of[occurrence.row] = occurrence.case_id
        pages = [*occurrence.bare_page, *occurrence.pages]
        stopped_page = {url: known for url in pages if (known := self._bond_of_url(url)) is not None}
        self.add(Links(urls=stopped_page))
        for url in [*occurrence.links.urls, *stopped_page]:
            self.url_cases.setdefault(url, set()).add(occurrence.case_id)
        for url in occurrence.pages:
            self.page_cases.setdefault(url, set()).add(occurrence.case_id)
        if occurrence.traced:
            self.traced_in.add(occurrence.case_id)
        if occurrence.frames and bond > Bond.MATCH:
            key = self.add_picture(picture := ItemHashes(occurrence.frames, occurrence.is_video))
            if occurrence.confirmed and bond is Bond.SAME:
                group = self._confirmed.setdefault(
                    _Confirmed(occurrence.case_id, occurrence.offered_as_copy), {}
                )
                if key not in group:
                    group[key], self._hashes = picture, None
        return True

    def follow(self, *, afresh: bool = False) -> None:
        """Admits all that shares an address, a digest or a row with what is new, through the indexes."""
        if afresh:
            self._new_urls.update(self.urls)
            self._new_digests.update(self.digests)
            self._new_rows.update(self.rows)
        while links := Links(
            _taken(self._new_urls, self.urls),
            _taken(self._new_digests, self.digests),
            _taken(self._new_rows, self.rows),
        ):
            for occurrence in chain.from_iterable(hooks.occurrences_at(links)):
                self.admit(occurrence)

    def _clues(self) -> tuple[int, ...]:
        confirmed = sum(map(len, self._confirmed.values()))
        return len(self.pictures), confirmed, sum(bond > Bond.MATCH for bond in self.digests.values())

    def search(self, case_ids: Collection[UUID] | None = None, *, at_most: int | None = None) -> bool:
        """Compares what these cases, or all, hold with its hashes. False if there were over `at_most`."""
        while True:
            clues = self._clues()
            occurrences = chain.from_iterable(hooks.all_occurrences(case_ids, list(self.urls)))
            for occurrence in islice(occurrences, at_most):
                self.admit(occurrence)
            whole = next(occurrences, None) is None
            self.follow()
            if clues == self._clues():
                return whole

    def absorb(self, other: Self) -> None:
        """Takes over what a search outside the transaction found."""
        self.add(Links(other.urls, other.digests, other.rows))
        for picture in other.pictures.values():
            self.add_picture(picture)
        for url, cases in other.url_cases.items():
            self.url_cases.setdefault(url, set()).update(cases)
