"""The browser queue's work: one page a batch."""

from django.db.models import F, QuerySet
from django.utils import timezone

from matching.crawl import texts
from matching.crawl.browser import chromium
from matching.crawl.browser.rendering import render
from matching.crawl.extraction import Extraction
from matching.crawl.fetching.files import store_inlined
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.pages import purpose_of
from matching.crawl.fetching.results import FetchedFile, FetchResult, PageText, Problem
from matching.crawl.fetching.session import FetchSession
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.frontier.shapes import Shapes
from matching.crawl.models import Host, Page, Source, TextDemand
from matching.crawl.scope import host_of
from matching.crawl.sources import passes
from matching.crawl.visits.recording import Recorder
from protection.jobs.streams import Batch


def waiting_pages() -> QuerySet[Page]:
    return Page.objects.filter(tier=Page.Tier.BROWSER).exclude(source__state=Source.State.PAUSED)


def give_up(page: Page, _reason: str) -> None:
    Page.objects.filter(pk=page.pk).update(tier=Page.Tier.HTTP, problem="browser_failed")
    passes.end_finished([page.source_id])


def work(batch: Batch[Page]) -> None:
    (page,) = batch.rows
    found, problem, outcome = None, page.problem, FetchResult()
    inlined: dict[str, FetchedFile] = {}
    generation = TextDemand.current()
    # Pages queued together with the first trials of their kind need not all repeat a failure.
    if Shapes(page.source).browser_worth_trying(page):
        try:
            with FetchSession(page.source) as session:
                fetcher = session.fetcher(page.address)
                outcome = fetcher.outcome
                referer = fetcher.come_from(Page.objects.filter(pk=page.parent_id or 0).first(), page)
                fetcher.cookies.load(page.cookies)
                is_frame = page.role == Page.Role.FRAME
                found = render(
                    fetcher, page.address, referer, purpose_of(page, generation), is_frame=is_frame
                )
                inlined, page.cookies = store_inlined(found.inlined), fetcher.cookies.dump()
        except chromium.BrowserUnavailable:
            problem = "no_browser"
        except Problem as failure:
            problem = failure.code
        except Postponed:
            _postpone(batch, page, tried=outcome.requests > 0)
            return
    aside = texts.put_aside([_text_of(page, found)] if found and found.text else [])
    with frontier_lock(), batch.commit() as held:
        if held:
            _record(batch, page, found, problem, outcome, inlined)
            is_late = page.role == Page.Role.PAGE and (page.text_generation or 0) < TextDemand.current()
            texts.hand_over(aside, late=[page.source_id] * is_late)


def _text_of(page: Page, found: Extraction) -> PageText:
    body = found.markup.encode(errors="replace")
    return PageText(page.pk, page.address, "text/html; charset=utf-8", found.text, body)


def _postpone(batch: Batch[Page], page: Page, *, tried: bool) -> None:
    """The host asked for a rest. A short one is waited out by the next try, so the page stays pending."""
    now = timezone.now()
    turn = Host.objects.values_list("not_before", flat=True).get(name=host_of(page.address))
    with batch.commit() as held:
        batch.defer(held, turn if turn > now + scheduling.LONGEST_PENDING_WAIT else now)
        # A page whose own scripts always earn the refusal must not come back for ever.
        Page.objects.filter(pk__in=[row.pk for row in held]).update(attempts=F("attempts") + int(tried))


def _record(
    batch: Batch[Page],
    page: Page,
    found: Extraction | None,
    problem: str,
    outcome: FetchResult,
    inlined: dict[str, FetchedFile],
) -> None:
    recorder = Recorder(Source.objects.get(pk=page.source_id))
    recorder.count_traffic(outcome)
    has_content = found is not None and found.has_content
    if found:
        recorder.add_inlined(inlined)
        recorder.discoveries.read[page.pk] = True
        recorder.discoveries.add(page, found)
        problem = "" if has_content else found.wall or ""
    if found or problem == "browser_failed":
        shape = recorder.shapes.edit(page.shape)
        shape.renders += 1
        shape.renders_paid += has_content or bool(
            found and any(u in recorder.source.scope for u in found.links)
        )
    if has_content:
        recorder.shapes.edit(page.shape).barren = 0
    has_content |= page.has_content
    batch.finish([page], tier=Page.Tier.HTTP, problem=problem, has_content=has_content, cookies=page.cookies)
    recorder.save()
    passes.end_finished([page.source_id])
