"""Finds the candidate that a newly matched item belongs to, so that one picture is reviewed once."""

from functools import cached_property
from uuid import UUID

from cases.models import Case
from matching.digests import media_hash
from matching.models import Candidate, CandidateState, Location, MatchKind
from matching.models.candidates import BY_PAGE, UNDECIDED
from matching.scan.matches import Match, ScannedFile
from matching.vision.copies import Fingerprint, HashList
from matching.vision.copies.videos import VideoList, frames_from_bytes

# A picture that was rejected, but now looks this much more like the client, may have had a face swapped in.
CHANGED_FACE_MARGIN = 0.1


class Groups:
    """One case's candidates, for the length of one transaction that holds the case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._added: list[tuple[UUID, Fingerprint]] = []

    @cached_property
    def _pictures(self) -> HashList[UUID]:
        rows = self.case.candidates.filter(is_video=False).only("case_id", "frames")
        return HashList(
            (row.pk, frame.fingerprint) for row in rows for frame in frames_from_bytes(row.frames)
        )

    def _alike(self, item: ScannedFile) -> list[UUID]:
        if item.is_video:
            rows = self.case.candidates.filter(is_video=True).only("case_id", "frames")
            videos = VideoList((row.pk, frames_from_bytes(row.frames)) for row in rows)
            return [found.owner for found in videos.search(item.frames) if found.same_video]
        lists = self._pictures, HashList(self._added)
        return [hit.owner for hashes in lists for _, frame in item.frames for hit in hashes.search(frame)]

    def add(self, candidate: Candidate, item: ScannedFile) -> None:
        if not item.is_video:
            self._added += [(candidate.pk, frame.fingerprint) for frame in item.frames]

    def find(self, item: ScannedFile, match: Match) -> Candidate | None:
        same_file = Location.objects.filter(case=self.case, content_hash=item.content_hash)
        known = same_file.select_related("candidate").last()
        if known and not _was_judged_by_its_page(match, known.candidate):
            return known.candidate
        alike = list(self.case.candidates.filter(pk__in=self._alike(item)).order_by("found_at"))
        if not alike:
            return None
        same_url = Location.objects.filter(case=self.case, media_hash=media_hash(item.url))
        here = set(same_url.values_list("candidate", flat=True))
        # A confirmed picture takes no other file: its copy is a candidate of its own, to confirm in bulk.
        preferences = (
            lambda other: other.state == CandidateState.MINOR,
            lambda other: other.pk in here and other.state != CandidateState.REJECTED,
            lambda other: other.state in UNDECIDED,
            lambda other: other.state == CandidateState.LEFT,
            lambda other: other.state == CandidateState.REJECTED and not _outweighs(match, other),
            lambda other: other.state == CandidateState.CONFIRMED and not match.repost,
        )
        return next((other for prefer in preferences for other in alike if prefer(other)), None)


def _was_judged_by_its_page(match: Match, other: Candidate) -> bool:
    """What was dismissed with no face to go by comes back when the client is recognised in it."""
    return other.state == CandidateState.REJECTED and other.kind in BY_PAGE and match.kind not in BY_PAGE


def _outweighs(match: Match, rejected: Candidate) -> bool:
    if match.kind != rejected.kind:
        return match.repost or _was_judged_by_its_page(match, rejected)
    return match.kind == MatchKind.FACE and match.score > rejected.score + CHANGED_FACE_MARGIN
