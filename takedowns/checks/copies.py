"""Looks for the item at every other address where it could be now."""

import time
from dataclasses import dataclass, replace

from matching.interface import MediaKind, is_signed
from takedowns.checks import variants
from takedowns.checks.fetching import Fetched
from takedowns.checks.likeness import Comparer, Likeness
from takedowns.checks.page_visit import PageVisit
from takedowns.models import Reason
from takedowns.models.memory import Memory

# Once a file is gone, so many of the page's other files are compared with it, for so long at most.
MAX_COMPARED = 200
SEARCH_SECONDS = 240
# While it is up, only the files whose addresses are most like its own are tried as its thumbnails.
LIKELY_THUMBNAILS = 12


@dataclass(frozen=True)
class CopyFound:
    copy: Fetched | None = None
    thumbnail: bool = False
    on_page: bool = False
    doubt: Reason | None = None

    @property
    def weight(self) -> int:
        return 0 if self.copy is None else 1 if self.thumbnail else 2 + self.on_page


class CopySearch:
    """`memory` gains each copy that is found."""

    def __init__(self, visit: PageVisit, comparer: Comparer, memory: Memory, own: str) -> None:
        self._visit, self._comparer, self.memory, self._own = visit, comparer, memory, own

    def learn_the_page(self) -> None:
        """Thumbnails must be found now: they can outlive the page that names them."""
        offers = self._visit.offers
        neighbours = self._visit.likeliest_first(
            offers.keys() - {self._own, *self._visit.fresh_links(self._own)}
        )
        self.memory = replace(self.memory, neighbours=tuple(neighbours[:MAX_COMPARED]))
        pictures = [url for url in neighbours if offers[url].found.kind is not MediaKind.VIDEO]
        for url in pictures[:LIKELY_THUMBNAILS]:
            self._compare(self._visit.file(url))

    def run(self, *, on_page_only: bool = False) -> CopyFound:
        page = self._visit.page
        best = CopyFound()
        if page.is_media and page.url != self._own:
            best = replace(self._compare(page), on_page=True)
        places, telling = self._places()
        deadline, doubt = time.monotonic() + SEARCH_SECONDS, best.doubt
        for count, url in enumerate(url for url in places if not on_page_only or self._visit.shows(url)):
            if best.weight == 3:
                break
            if count >= MAX_COMPARED + len(self.memory.copies) or time.monotonic() > deadline:
                doubt = doubt or (Reason.TOO_MANY if url in telling or not page.sent_home else None)
                break
            found = self._compare(self._visit.file(url))
            best = max(best, found, key=lambda each: each.weight)
            doubt = doubt or (found.doubt if url in telling else None)
        for url in [] if on_page_only else variants.of(self._own, self.memory.neighbours):
            if best.weight < 2 and url not in places:
                found = self._compare(self._visit.file(url))
                best = max(best, found, key=lambda each: each.weight)
                doubt = doubt or (found.doubt if found.doubt is Reason.SITE_FAULT else None)
        return replace(best, doubt=doubt)

    def _places(self) -> tuple[dict[str, None], set[str]]:
        """Where it could be, and those of them that must answer before it counts as gone."""
        visit, memory = self._visit, self.memory
        offers = [
            each for each in visit.offers.values() if memory.video or each.found.kind is MediaKind.IMAGE
        ]
        # A broken advertisement that was always there must not keep the answer open for ever.
        new = {
            o.found.url
            for o in offers
            if o.on_page and o.found.content and o.found.url not in memory.neighbours
        }
        new.update(visit.fresh_links(self._own))
        places = dict.fromkeys([*memory.copies, *visit.likeliest_first(new)])
        places |= dict.fromkeys(visit.likeliest_first(each.found.url for each in offers))
        places.pop(self._own, None)
        return places, new.union(url for url in memory.copies if not is_signed(url))

    def _compare(self, fetched: Fetched) -> CopyFound:
        if not fetched.is_media:
            return CopyFound(doubt=fetched.doubt)
        likeness, traits = self._comparer.compare(fetched)
        if likeness is not Likeness.SAME:
            return CopyFound(doubt=Reason.UNREADABLE if likeness is Likeness.UNSURE else None)
        small = self._comparer.is_thumbnail(fetched, traits)
        memory = self.memory.knowing(traits.fingerprints if small else (), fetched.digest)
        self.memory = memory.with_copy(fetched.url, thumbnail=small)
        return CopyFound(fetched, small, self._visit.shows(fetched.url))
