"""One check of one finding. Whatever is in doubt is `unknown`, never `removed`."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from matching.interface import MediaKind, Traits
from protection.core import links
from takedowns.checks.fetching import Fetched, ResponseKind, fetch
from takedowns.checks.likeness import Comparer, Likeness, traits_of
from takedowns.models import Reason, State
from takedowns.models.memory import Memory
from takedowns.sites import cdns, hosts

# Once a file is gone, so many of the page's other files are compared with it, for so long at most.
MAX_COMPARED = 200
SEARCH_SECONDS = 240
# While it is up, only the files whose addresses are most like its own are tried as its thumbnails.
LIKELY_THUMBNAILS = 12
MAX_FRAMES = 5
# A browser asks for about so many files at once. The rest follow at an interval, lest the site block us.
FILES_AT_ONCE = 20
FILE_INTERVAL_SECONDS = 0.5


@dataclass(frozen=True)
class Verdict:
    state: State  # never `reappeared`, which depends on the past
    reason: Reason
    memory: Memory
    # The page and the file, if the item was there.
    sighting: tuple[Fetched, ...] = ()


@dataclass(frozen=True)
class _Search:
    copy: Fetched | None = None
    thumbnail: bool = False
    doubt: Reason | None = None


class Examination:
    """`seen` says that it was once there. With `whole`, files are read to their end, as evidence."""

    def __init__(
        self,
        page_url: str,
        media_url: str,
        memory: Memory,
        *,
        seen: bool,
        whole: bool,
        original: Callable[[], bytes | None],
    ) -> None:
        self._memory, self._seen, self._original = memory, seen, original
        self._known = () if whole else memory.digests
        self._fetched = 0
        self._addresses = page_url, media_url
        page_url, media_url = map(links.without_anchor, self._addresses)
        self._page = fetch(page_url, known=self._known)
        self._file = self._page if media_url in ("", page_url) else self._fetch(media_url)

    def verdict(self) -> Verdict:
        verdict = self._judged()
        if self._cannot_see():
            if verdict.state is State.REMOVED:
                return self._says(State.UNKNOWN, Reason.SCRIPTED)
            if verdict.reason is Reason.FILE_REMAINS:
                return replace(verdict, state=State.LIVE, reason=Reason.SERVED)
        return verdict

    def _cannot_see(self) -> bool:
        """The server is never sent a route or a key, so its answer may say nothing of what they show."""
        if any(map(links.has_route, self._addresses)):
            return True
        # A locker's path still names the file, so "not found" is about that file.
        is_told = self._memory.embedded or self._page.answer is ResponseKind.GONE
        return any(map(links.has_key, self._addresses)) and not is_told

    def _judged(self) -> Verdict:
        self._note_surroundings()
        file = self._file
        if not self._memory.has_hash:
            traits = traits_of(file) if file.is_media else None
            return self._without_hash() if traits is None else self._file_served(traits)
        comparer = Comparer(self._memory, self._original)
        if not file.is_media:
            return self._file_not_served(comparer, file.doubt)
        likeness, traits = comparer.compare(file)
        if likeness is Likeness.SAME:
            return self._file_served(traits)
        # Two cuts of one video may share no sampled frame, so another video is no proof of removal.
        unsure = likeness is Likeness.UNSURE or (file.answer is ResponseKind.VIDEO and self._memory.video)
        return self._file_not_served(comparer, Reason.UNREADABLE if unsure else None)

    def _fetch(self, url: str) -> Fetched:
        self._fetched += 1
        if self._fetched > FILES_AT_ONCE:
            time.sleep(FILE_INTERVAL_SECONDS)
        return fetch(url, referer=self._page.url, known=self._known)

    def _says(self, state: State, reason: Reason, seen: Fetched | None = None) -> Verdict:
        sighting = () if seen is None else (seen,) if seen is self._page else (self._page, seen)
        return Verdict(state, reason, self._memory, sighting)

    def _note_surroundings(self) -> None:
        answers = {hosts.host_of(each.url): each.response for each in (self._page, self._file)}
        direct = {host: a for host, a in answers.items() if a and hosts.host_of(a.url) == host}
        shown = [found.url for found in self._page.content.media if found.content]
        if self._page.sent_home or not shown:
            shown = list(self._memory.page_media)
        self._memory = replace(
            self._memory,
            page_media=tuple(shown[:MAX_COMPARED]),
            servers={**self._memory.servers, **{host: answer.address for host, answer in direct.items()}},
            cdns={**self._memory.cdns, **{host: cdns.in_headers(a.headers) for host, a in direct.items()}},
        )

    def _without_hash(self) -> Verdict:
        page, file = self._page, self._file
        if page.answer is ResponseKind.GONE and file.answer is ResponseKind.GONE:
            if not self._seen:
                return self._says(State.UNKNOWN, Reason.NEVER_SEEN)
            # Nobody has said which of the page's files is the client's, so any of them may be.
            if page is file and any(
                self._fetch(url).answer is not ResponseKind.GONE for url in self._memory.page_media
            ):
                return self._says(State.UNKNOWN, Reason.UNPICKED)
            return self._says(State.REMOVED, Reason.NOT_FOUND)
        if doubt := file.doubt or page.doubt or (Reason.UNREADABLE if file.is_media else None):
            return self._says(State.UNKNOWN, doubt)
        if all(each.answer is ResponseKind.DOCUMENT and not each.sent_home for each in (page, file)):
            return self._says(State.UNKNOWN, Reason.NO_HASH, file)
        return self._says(State.UNKNOWN, Reason.NO_HASH if self._seen else Reason.NEVER_SEEN)

    def _file_served(self, traits: Traits) -> Verdict:
        page, file = self._page, self._file
        self._memory = replace(
            self._memory.knowing(() if self._memory.fingerprints else traits.fingerprints, file.digest),
            side=self._memory.side or traits.side,
            video=file.answer is ResponseKind.VIDEO,
        )
        if page.answer is ResponseKind.GONE or page.sent_home:
            return self._says(State.PARTLY_REMOVED, Reason.FILE_REMAINS, file)
        if page.answer is ResponseKind.DOCUMENT:
            comparer = Comparer(
                self._memory, lambda: file.body if file.answer is ResponseKind.PICTURE else None
            )
            named = file.url in page.content.media_urls
            if self._memory.embedded is None:
                self._learn_the_page(comparer)
            elif self._memory.embedded and not named and self._search(comparer) == _Search():
                return self._says(State.PARTLY_REMOVED, Reason.FILE_REMAINS, file)
            self._memory = replace(self._memory, embedded=named or bool(self._memory.embedded))
        return self._says(State.LIVE, Reason.SERVED, file)

    def _learn_the_page(self, comparer: Comparer) -> None:
        """Thumbnails must be found now: they can outlive the page that names them."""
        neighbours = self._likeliest_first(self._page.content.media_urls - {self._file.url})
        self._memory = replace(self._memory, neighbours=tuple(neighbours[:MAX_COMPARED]))
        videos = {found.url for found in self._page.content.media if found.kind is MediaKind.VIDEO}
        for url in [url for url in neighbours if url not in videos][:LIKELY_THUMBNAILS]:
            self._compare(comparer, self._fetch(url))

    def _file_not_served(self, comparer: Comparer, doubt: Reason | None) -> Verdict:
        page, file, found = self._page, self._file, self._search(comparer)
        if found.copy and not found.thumbnail:
            return self._says(State.LIVE, Reason.MOVED, found.copy)
        if found.copy and not doubt:
            return self._says(State.PARTLY_REMOVED, Reason.THUMBNAIL_REMAINS, found.copy)
        if doubt := doubt or page.doubt or found.doubt:
            return self._says(State.UNKNOWN, doubt)
        if page is not file and page.content.has_scripts and not page.sent_home and not self._memory.embedded:
            # The source never named the file, so it would not name a new address for it either.
            return self._says(State.UNKNOWN, Reason.SCRIPTED)
        if file.answer is ResponseKind.GONE:
            return self._says(State.REMOVED, Reason.NOT_FOUND)
        return self._says(State.REMOVED, Reason.PLACEHOLDER if file.is_media else Reason.REPLACED)

    def _likeliest_first(self, urls: Iterable[str]) -> list[str]:
        matcher = SequenceMatcher(b=self._file.url[-200:])

        def distance(url: str) -> tuple[float, str]:
            matcher.set_seq1(url[-200:])
            return -matcher.quick_ratio(), url

        return sorted(urls, key=distance)

    def _compare(self, comparer: Comparer, fetched: Fetched) -> _Search:
        if not fetched.is_media:
            return _Search(doubt=fetched.doubt)
        likeness, traits = comparer.compare(fetched)
        if likeness is not Likeness.SAME:
            return _Search(doubt=Reason.UNREADABLE if likeness is Likeness.UNSURE else None)
        small = comparer.is_thumbnail(fetched, traits)
        memory = self._memory.knowing(traits.fingerprints if small else (), fetched.digest)
        self._memory = memory.with_copy(fetched.url, thumbnail=small)
        return _Search(fetched, small)

    def _places(self) -> tuple[list[str], set[str], Reason | None]:
        """Where it could be now; those of them that must answer before it counts as gone; any doubt."""
        documents = [self._page] if self._file is self._page else [self._page, self._file]
        frames = [url for each in documents if not each.sent_home for url in each.content.frames]
        players = [self._fetch(url) for url in frames[:MAX_FRAMES]]
        shown: set[str] = set()
        telling = set(self._memory.copies)
        for each in documents + players:
            media = [
                found for found in each.content.media if self._memory.video or found.kind is MediaKind.IMAGE
            ]
            shown.update((found.url for found in media), each.content.renditions)
            if not each.sent_home:
                # A broken advertisement that was always there must not keep the answer open for ever.
                new = [found for found in media if found.url not in self._memory.neighbours]
                telling.update(found.url for found in new if found.content)
        places = dict.fromkeys([*self._memory.copies, *self._likeliest_first(telling)])
        places |= dict.fromkeys(self._likeliest_first(shown - telling))
        places.pop(self._file.url, None)
        # A file that the page's own source never named may have been in a frame all along.
        doubt = None if self._memory.embedded else next((p.doubt for p in players if p.doubt), None)
        return list(places), telling, doubt

    def _search(self, comparer: Comparer) -> _Search:
        if self._page is not self._file and self._page.is_media:
            best = self._compare(comparer, self._page)
        else:
            best = _Search()
        places, telling, doubt = self._places()
        deadline = time.monotonic() + SEARCH_SECONDS
        for count, url in enumerate(places):
            if best.copy and not best.thumbnail:
                break
            if count >= MAX_COMPARED or time.monotonic() > deadline:
                doubt = doubt or (Reason.TOO_MANY if url in telling or not self._page.sent_home else None)
                break
            found = self._compare(comparer, self._fetch(url))
            best = found if found.copy else best
            doubt = doubt or (found.doubt if url in telling else None)
        return replace(best, doubt=best.doubt or doubt)
