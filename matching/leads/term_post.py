"""Makes one candidate of a post that holds a term: its leading picture or video, or else the page itself."""

import hashlib

from matching.crawl import post_files
from matching.crawl.extraction import MediaKind
from matching.crawl.models import Page, Source
from matching.crawl.post_files import PostVisit
from matching.digests import content_hash
from matching.leads import files
from matching.leads.files import PostFile
from matching.leads.term_hits import TermHit
from matching.models import Candidate, CandidateState, Lead, MatchKind
from matching.scan.matches import Match, ScannedFile
from protection.jobs.streams import Batch

# Its place in the order of review: about that of a face which is only just close enough.
RANK = 0.5
# So many of the post's files are tried, if the first are icons or are gone.
FILES_TRIED = 5


def page_of(lead: Lead) -> Page | None:
    return Page.objects.filter(pk=TermHit(**lead.hit).page_id).first()


def awaits_the_crawl(lead: Lead, page: Page) -> bool:
    """Its player or viewer page is about to be read, and may hold the very video."""
    return page.source.state == Source.State.ACTIVE and post_files.has_unread(
        page, TermHit(**lead.hit).documents
    )


def _leading_file(page: Page, hit: TermHit, is_last_try: bool) -> PostFile | None:
    own = post_files.within(page, post_files.on_page(page), [*hit.captioned, *hit.media], hit.documents)
    own = post_files.without_design(page, own)
    own.sort(key=lambda each: (each.url not in hit.captioned, each.kind != MediaKind.VIDEO))
    with PostVisit(page) as visit:
        tried = (
            files.examine(visit, each, for_sheet=False, is_last_try=is_last_try) for each in own[:FILES_TRIED]
        )
        return next(filter(None, tried), None)


def _was_dismissed_for_its_face(candidate: Candidate | None) -> bool:
    """The words are news all the same, so the page is then offered by itself."""
    return (
        candidate is not None
        and candidate.state == CandidateState.REJECTED
        and candidate.kind != MatchKind.TERM
    )


def follow(batch: Batch[Lead], page: Page | None, is_last_try: bool) -> None:
    (lead,) = batch.rows
    hit = TermHit(**lead.hit)
    file = (
        _leading_file(page, hit, is_last_try) if page and page.source.state == Source.State.ACTIVE else None
    )
    match = Match(lead.case_id, MatchKind.TERM, RANK, words=list(hit.words))
    with files.recording(batch) as recorder:
        if recorder is None:
            return
        candidate = files.record(recorder, file, match) if file else None
        if page and (file is None or _was_dismissed_for_its_face(candidate)):
            # By the address that the crawl knows it by, from which an Undo can get it back.
            address = f"{page.url}#{hit.anchor}" if hit.anchor else page.url
            item = ScannedFile("", content_hash(hashlib.sha256(address.encode()).hexdigest()), [])
            candidate = recorder.record(item, [address], match)
        if candidate:
            batch.finish([lead], hit=None, candidate=candidate)
        else:
            Lead.objects.filter(pk=lead.pk).delete()
