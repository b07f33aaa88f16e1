"""Offers the other files of a post in which staff confirmed a picture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from enum import Enum, auto
from functools import partial
from uuid import UUID

from django.db.models import QuerySet

from matching.crawl import post_files
from matching.crawl.models import Media, Page, Source
from matching.crawl.post_files import PostVisit
from matching.digests import media_hash
from matching.leads import files
from matching.leads.files import PostFile
from matching.models import CandidateState, Enrolment, Lead, Location, LocationState, MatchKind
from matching.scan.matches import Match
from matching.search import calibrations, targets
from matching.vision.faces import references
from matching.vision.faces.calibration import Sensitivity
from matching.vision.faces.gallery import Gallery
from matching.vision.faces.references import Enrolled
from matching.vision.results import Face
from protection.core.chunking import chunks
from protection.jobs.streams import Batch

# Each is fetched again, at the source's rate.
MOST_FILES = 300
# A page is of many different people when at least this many of its pictures show only others, and more
# than show the client. Strangers are never compared with each other, so pictures are counted, not people.
MANY_PEOPLE = 3
# With this many more of others than of the client, the rest is not fetched.
PLAINLY_MANY = 8
# How often it looks whether a paused source has been resumed.
WHILE_PAUSED = timedelta(hours=1)


class _Shows(Enum):
    CLIENT = auto()
    OTHERS = auto()
    NO_CLEAR_FACE = auto()


class _Faces:
    """Tells whose a file's faces are. It is lenient, since a doubtful face is for staff to judge."""

    def __init__(self, case_id: UUID) -> None:
        self._calibration = calibrations.current()
        self._least = self._calibration.thresholds[Sensitivity.WIDE]
        own = targets.entries(list(Enrolment.objects.filter(case=case_id)), self._calibration)
        self.gallery = Gallery(self._calibration, own)

    def go_by(self, confirmed: Sequence[Face], case_id: UUID) -> None:
        """For a client who gave no photo. Of several faces in the picture, none is taken for theirs."""
        own = [Enrolled.of(face, None) for face in confirmed if len(confirmed) == 1]
        self.gallery = Gallery(
            self._calibration, [references.entry_for(case_id, own, self._calibration, self._least)]
        )

    def whose(self, faces: Sequence[Face]) -> _Shows:
        if (self.gallery.face_scores(faces) >= self._least).any():
            return _Shows.CLIENT
        return _Shows.OTHERS if any(map(self._calibration.is_clear, faces)) else _Shows.NO_CLEAR_FACE


def _judged(case_id: UUID, shown: list[Media]) -> dict[Media, _Shows]:
    """The files that are this case's candidates already."""
    by_hash, known = {media_hash(each.url): each for each in shown}, {}
    for chunk in chunks(by_hash):
        rows = Location.objects.filter(case=case_id, media_hash__in=chunk)
        for key, kind, state in rows.values_list("media_hash", "candidate__kind", "candidate__state"):
            if kind == MatchKind.SAME_POST:
                known[by_hash[key]] = _Shows.NO_CLEAR_FACE
            else:
                known[by_hash[key]] = _Shows.OTHERS if state == CandidateState.REJECTED else _Shows.CLIENT
    return known


def _rest(page: Page, beside: Location, is_last_try: bool) -> list[PostFile]:
    shown = post_files.on_page(page)
    known = _judged(beside.case_id, shown)
    if len(known) == len(shown):
        return []
    faces, offered = _Faces(beside.case_id), {}
    with PostVisit(page) as visit:
        own = post_files.beside(page, visit.posts(), beside.media_url)
        counts = Counter(known[each] for each in own if each in known)
        new = [each for each in own if each not in known][:MOST_FILES]
        examine = partial(files.examine, visit, for_sheet=True, is_last_try=is_last_try)
        if new and not faces.gallery and (confirmed := examine(own[0])):
            faces.go_by(confirmed.faces, beside.case_id)
        # Those with faces go first, so that an index is known for one after a few.
        for media in sorted(new, key=lambda each: not each.faces):
            if counts[_Shows.OTHERS] >= counts[_Shows.CLIENT] + PLAINLY_MANY:
                break
            if file := examine(media):
                counts[whose := faces.whose(file.faces)] += 1
                if whose is not _Shows.OTHERS:
                    offered[media] = replace(file, faces=())
    if counts[_Shows.OTHERS] >= max(MANY_PEOPLE, counts[_Shows.CLIENT] + 1):
        return []
    return [offered[media] for media in new if media in offered]


def _stands(lead: Lead) -> QuerySet[Location]:
    rows = Location.objects.filter(pk=lead.beside_id or 0, state=LocationState.CONFIRMED)
    return rows.exclude(candidate__state=CandidateState.MINOR)


def page_of(lead: Lead) -> Page | None:
    beside = _stands(lead).first()
    return post_files.page_showing(beside.page_url, beside.media_url) if beside else None


def wait_for(_lead: Lead, page: Page) -> timedelta | None:
    return None if page.source.state == Source.State.ACTIVE else WHILE_PAUSED


def follow(batch: Batch[Lead], page: Page | None, is_last_try: bool) -> None:
    (lead,) = batch.rows
    beside = _stands(lead).first()
    rest = _rest(page, beside, is_last_try) if page and beside else []
    with files.recording(batch) as recorder:
        if recorder is None:
            return
        if _stands(lead).exists():
            for file in rest:
                files.record(
                    recorder, file, Match(lead.case_id, MatchKind.SAME_POST, 0, beside=lead.beside_id)
                )
        Lead.objects.filter(pk=lead.pk).delete()
