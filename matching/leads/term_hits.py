"""Searches the text of crawled pages for terms. Nothing is kept of a page that holds none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from uuid import UUID

from django.db.models import Q

from cases.identity import names, term_approval
from cases.models import Case, Term
from matching.crawl import scratch, texts
from matching.crawl.extraction import UnreadableDocument
from matching.crawl.extraction.results import Passage, Post
from matching.crawl.extraction.sandbox.pool import page_posts
from matching.crawl.fetching.results import PageText
from matching.crawl.models import PageTexts
from matching.digests import media_hash
from matching.models import CandidateState, Lead, MatchKind
from matching.models.candidates import TO_LOOK_AT, UNDECIDED
from matching.models.leads import LEADS
from matching.search import enrolment, term_index
from matching.search.term_index import SearchedTerm, TermIndex
from protection.jobs import dispatch
from protection.jobs.models import Priority
from protection.jobs.streams import Batch
from protection.web import live

# Each row has the pages that a visit read in a quarter of a second.
BATCH_SIZE = 16
CHARACTERS_AROUND = 80
# A term is suspended rather than bring up more posts than this that staff have not confirmed.
MOST_UNCONFIRMED = 25
# Of a post's files, so many are remembered to choose its picture from.
FILES_REMEMBERED = 20


@dataclass(frozen=True)
class TermHit:
    page_id: int
    anchor: str
    words: tuple[str, str, str] = field(repr=False)
    # What the words are the caption of, then the post's other files, and its frames and viewer pages.
    captioned: tuple[str, ...] = field(repr=False)
    media: tuple[str, ...] = field(repr=False)
    documents: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class _Found:
    term: SearchedTerm
    post_hash: str
    hit: TermHit


def _hit(page: PageText, post: Post, term: SearchedTerm) -> TermHit | None:
    for passage in post.passages:
        if words := names.around(term.text, passage.text, CHARACTERS_AROUND):
            captioned = tuple(url for url in passage.of if url in post.media)
            files = (each[:FILES_REMEMBERED] for each in (captioned, post.media, post.documents))
            return TermHit(page.page_id, post.anchor, words, *files)
    return None


def _on_page(page: PageText, index: TermIndex) -> Iterator[_Found]:
    """The page is taken apart only if it has a term's letters. One in a side bar is then left out."""
    if not (terms := index.perhaps_in(page.words)):
        return
    try:
        posts = page_posts(page.body, page.content_type, page.url).posts
    except UnreadableDocument:
        posts = (Post("", (), (), (), (Passage(page.words),)),)
    *thread, rest = posts
    for term in terms:
        hits = [hit for post in thread if (hit := _hit(page, post, term))]
        for hit in hits:
            # Files come and go, so a post is known by one only where a thread has no anchors.
            yield _Found(term, media_hash(f"{page.url}#{hit.anchor or ''.join(hit.media[:1])}"), hit)
        # The title above a thread only repeats its posts.
        if (rest.media or rest.documents or not hits) and (hit := _hit(page, rest, term)):
            yield _Found(term, media_hash(f"{page.url}#"), hit)


def _is_too_common(term: Term) -> bool:
    unconfirmed = Q(
        candidate__kind=MatchKind.TERM, candidate__state__in=(*TO_LOOK_AT, CandidateState.REJECTED)
    )
    leads = Lead.objects.filter(
        Q(due_at__isnull=False) | unconfirmed, term=term, found_at__gte=term.approved_at
    )
    return leads.count() >= MOST_UNCONFIRMED


def _record(case: Case, found: list[_Found]) -> None:
    if not enrolment.may_record(case):
        return
    terms = term_approval.approved(case).in_bulk()
    for each in found:
        if (term := terms.get(each.term.id)) is None:
            continue
        if known := case.leads.filter(post_hash=each.post_hash).select_related("candidate").first():
            _restore_words(known, each.hit)
        elif _is_too_common(term):
            term_approval.suspend(case, terms.pop(term.pk).pk)
        else:
            priority = Priority.URGENT if case.urgent else Priority.NORMAL
            case.leads.create(term=term, post_hash=each.post_hash, hit=asdict(each.hit), priority=priority)
    dispatch.wake(LEADS)


def _restore_words(known: Lead, hit: TermHit) -> None:
    """They were discarded with a dismissal, which has been undone."""
    if (candidate := known.candidate) and candidate.state in UNDECIDED and not candidate.words:
        candidate.words = hit.words
        candidate.save(update_fields=["words"])
        live.publish("candidates", candidate.case_id)


def work(batch: Batch[PageTexts]) -> None:
    index, lost = term_index.current(), []
    by_case: dict[UUID, list[_Found]] = defaultdict(list)
    for row in batch.rows:
        try:
            pages = texts.read(row)
        except scratch.Lost:
            lost.append(row)
            continue
        for found in (found for page in pages for found in _on_page(page, index)):
            by_case[found.term.case_id].append(found)
    with batch.commit() as held:
        for case in Case.objects.filter(pk__in=by_case).locked():
            _record(case, by_case[case.pk])
        texts.forget([row for row in held if row not in lost])
    if lost:
        with batch.commit() as held:
            for row in held:
                texts.give_up(row, "scratch_lost")
