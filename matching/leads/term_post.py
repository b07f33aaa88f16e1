"""Makes one candidate of a post that holds a term: its leading picture or video, or else the page itself."""

import hashlib
from datetime import timedelta

from django.utils import timezone

from cases import minors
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
# How long it waits for the crawl to read its page's player, and how often it looks.
PATIENCE, GLANCE = timedelta(minutes=10), timedelta(seconds=1)


def page_of(lead: Lead) -> Page | None:
    return Page.objects.filter(pk=TermHit(**lead.hit).page_id).first()


def wait_for(lead: Lead, page: Page) -> timedelta | None:
    """A player or viewer page that is about to be read may hold the very video."""
    if page.source.state != Source.State.ACTIVE or timezone.now() >= lead.found_at + PATIENCE:
        return None
    return GLANCE if post_files.has_unread(page, TermHit(**lead.hit).documents) else None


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


def _shows_a_stopped_item(hit: TermHit) -> bool:
    """Offered as a post with no picture, it would send staff to look at what may show a minor."""
    return bool(minors.stopped_among([*hit.captioned, *hit.media, *hit.documents]))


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
        if page and (_was_dismissed_for_its_face(candidate) if file else not _shows_a_stopped_item(hit)):
            # By the address that the crawl knows it by, from which an Undo can get it back.
            address = f"{page.url}#{hit.anchor}" if hit.anchor else page.url
            item = ScannedFile("", content_hash(hashlib.sha256(address.encode()).hexdigest()), [])
            candidate = recorder.record(item, [address], match)
        if candidate:
            batch.finish([lead], hit=None, candidate=candidate)
        else:
            Lead.objects.filter(pk=lead.pk).delete()
