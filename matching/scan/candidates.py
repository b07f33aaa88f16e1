"""Records matches as candidates and locations. Doing it twice changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings

from cases import minors
from cases.access import changed
from cases.models import Case
from matching.crawl.extraction.links.signed import signed_again
from matching.digests import media_hash
from matching.models import Candidate, CandidateState, Location, LocationState, MatchKind
from matching.models.candidates import BY_PAGE, TO_LOOK_AT, UNDECIDED, VIEWABLE
from matching.occurrences import Bond, Links
from matching.review import locations, pictures
from matching.scan.grouping import Groups
from matching.scan.matches import Match, ScannedFile
from matching.search import enrolment
from matching.stops import gate
from matching.stops.candidates import occurrences_at
from matching.vision.copies.videos import frames_to_bytes
from matching.watchlist import watching
from protection.audit.chain import Actor
from protection.jobs import ledger
from protection.web import live

# Two analyses of one file differ by less than this.
SAME_SCORE = 0.001


class MatchRecorder:
    """One transaction's matches. Make it before locking the search, and call `announce` last."""

    def __init__(self, case_ids: Iterable[UUID]) -> None:
        locked = Case.objects.filter(pk__in=set(case_ids)).locked()
        self._groups = {case.pk: Groups(case) for case in locked}
        self._allowed = {pk for pk, groups in self._groups.items() if groups.case.is_searchable}
        self._news: dict[UUID, tuple[str, Candidate]] = {}

    def record(self, item: ScannedFile, pages: Sequence[str], match: Match) -> Candidate | None:
        if not self._permits(match.case_id) or minors.stopped_among([item.url] if item.url else pages):
            return None
        match = self._as_of_now(item, match)
        groups = self._groups[match.case_id]
        candidate = groups.find(item, match)
        if candidate is None:
            candidate = self._create(item, match)
            groups.add(candidate, item)
        else:
            self._improve(candidate, item, match)
            self._strengthen(candidate, match)
        self._place(candidate, item.url, pages or [item.url], item.content_hash, match.seconds)
        return candidate

    def seen_again(self, known: Location, pages: Sequence[str]) -> None:
        """A file that has already matched is on more pages."""
        if known.media_url and self._permits(known.case_id):
            candidate = Candidate.objects.get(pk=known.candidate_id)
            self._place(candidate, known.media_url, pages, known.content_hash, known.seconds)

    def announce(self) -> None:
        for action, candidate in self._news.values():
            changed(action, self._groups[candidate.case_id].case, Actor.SYSTEM, candidate)
        for case_id in {candidate.case_id for _action, candidate in self._news.values()}:
            live.publish("candidates", case_id)

    def _permits(self, case_id: UUID) -> bool:
        return case_id in self._allowed or enrolment.may_record(self._groups[case_id].case)

    def _as_of_now(self, item: ScannedFile, match: Match) -> Match:
        """Its original may have been retracted while the file was being analysed."""
        if match.repost and not watching.seen_by_staff(match.case_id).filter(origin=match.copy_of).exists():
            original = watching.original_of(
                watching.seen_by_staff(match.case_id), item.frames, is_video=item.is_video
            )
            return replace(match, repost=original is not None, copy_of=original.origin if original else None)
        return match

    def _create(self, item: ScannedFile, match: Match) -> Candidate:
        candidate = Candidate(
            case_id=match.case_id,
            kind=match.kind,
            state=CandidateState.REPOSTED if match.repost else CandidateState.OPEN,
            score=match.score,
            rank=match.score,
            is_video=item.is_video,
            frames=frames_to_bytes(item.frames),
            moments=match.moments,
            copy_of=match.copy_of,
            beside=match.beside,
            words=match.words,
        )
        pictures.keep(candidate, match.pictures)
        candidate.save(force_insert=True)
        if settings.CONTENT_MANIFEST and candidate.picture_file:
            # A job of its own, so that a slow or broken classifier holds no candidate back.
            ledger.enqueue("matching.rate", case_id=candidate.case_id, candidate_id=candidate.pk)
        self._news[candidate.pk] = "candidate.found", candidate
        return candidate

    def _improve(self, candidate: Candidate, item: ScannedFile, match: Match) -> None:
        """Brings back the pictures of a candidate whose rejection was undone, or whose stop was lifted."""
        if match.words and candidate.state in UNDECIDED and not candidate.words:
            candidate.words = match.words
            candidate.save(update_fields=["words"])
        if candidate.state not in VIEWABLE or candidate.picture_file or not item.url:
            return
        if match.pictures.picture:
            pictures.keep(candidate, match.pictures)
            candidate.save(update_fields=pictures.FIELDS)
            self._news.setdefault(candidate.pk, ("candidate.fetched_again", candidate))
        elif match.pictures is pictures.NOT_RENDERED and candidate.state in TO_LOOK_AT:
            # The Undo came during this analysis, and so took the file for one that was on its way.
            ledger.enqueue("matching.fetch_again", case_id=candidate.case_id, candidate_id=candidate.pk)

    def _strengthen(self, candidate: Candidate, match: Match) -> None:
        """A new photo or a newly watched picture can make a doubtful candidate a sure match."""
        if candidate.state not in TO_LOOK_AT or candidate.kind == MatchKind.COPY or match.kind in BY_PAGE:
            return
        if candidate.kind in BY_PAGE and match.pictures.picture:
            pictures.keep(candidate, match.pictures)
        if (
            candidate.kind in BY_PAGE
            or match.kind == MatchKind.COPY
            or match.score > candidate.score + SAME_SCORE
        ):
            candidate.rank += match.score - candidate.score
            candidate.kind, candidate.score, candidate.beside = match.kind, match.score, None
            candidate.save(update_fields=["kind", "score", "rank", "beside", *pictures.FIELDS])
            live.publish("candidates", candidate.case_id)

    def _place(
        self, candidate: Candidate, url: str, pages: Sequence[str], content: str, seconds: float | None
    ) -> None:
        if candidate.state == CandidateState.REJECTED:
            return  # where a stranger's picture is, is not ours to keep
        known = {row.place_hash: row for row in candidate.locations.defer("page_url", "media_url")}
        new = []
        for page in dict.fromkeys(pages):
            location = known.get(locations.place_hash(page, url))
            if location is None and not _is_signed_again(candidate, page, url, content):
                new.append(locations.new(candidate, page, url, content, seconds))
            elif location and location.crawl_key is not None:
                locations.fill_in(location, page, url)
        if not new:
            return
        if candidate.state == CandidateState.LEFT:
            _dismiss_on_known_hosts(candidate, new)
        Location.objects.bulk_create(new)
        if candidate.state == CandidateState.MINOR:
            gate.catch(*occurrences_at(Links(rows={candidate.pk: Bond.SAME})))
        decided = candidate.state in (CandidateState.CONFIRMED, CandidateState.LEFT)
        if decided and any(location.state == LocationState.NEW for location in new):
            candidate.state = CandidateState.REPOSTED
            candidate.save(update_fields=["state"])
        self._news.setdefault(candidate.pk, ("candidate.seen_again", candidate))


def _is_signed_again(candidate: Candidate, page: str, url: str, content: str) -> bool:
    """The same bytes on the same page, under an address that differs only in its tokens, are one location."""
    same = candidate.locations.filter(page_hash=media_hash(page), content_hash=content)
    return any(signed_again(location.media_url, url) for location in same)


def _dismiss_on_known_hosts(candidate: Candidate, new: list[Location]) -> None:
    """A picture that may stay on one site may be unwelcome on another, so only another comes back."""
    hosts = {urlsplit(location.page_url).netloc for location in candidate.locations.all()}
    for location in new:
        if urlsplit(location.page_url).netloc in hosts:
            location.state, location.decision = LocationState.DISMISSED, len(candidate.history)
