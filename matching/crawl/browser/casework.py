"""The browser queue's work for casework: one page a batch. See `matching.crawl.renders`."""

from django.db import transaction
from django.utils import timezone

from matching.crawl import renders, scratch
from matching.crawl.browser import chromium
from matching.crawl.browser.rendering import draw
from matching.crawl.extraction.sandbox import codec
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.visitor import DirectVisitor, entry_cookies
from matching.crawl.models import Barred, RenderRequest
from protection.jobs.streams import Batch


def give_up(row: RenderRequest, _reason: str) -> None:
    RenderRequest.objects.filter(pk=row.pk).update(problem="browser_failed")


def work(batch: Batch[RenderRequest]) -> None:
    (row,) = batch.rows
    # Read now, because requests run in a thread that has no database.
    barred = frozenset(Barred.objects.values_list("key", flat=True))
    visitor = DirectVisitor(lambda url: not barred.isdisjoint(Barred.keys_of(url)), entry_cookies())
    problem, (name, size) = "", ("", 0)
    try:
        drawing = draw(visitor, renders.get(row)["url"])
        found, cookies = codec.extraction_values(drawing.found), visitor.cookies.dump()
        name, size = renders.put(
            {"url": drawing.url, "found": found, "faults": drawing.faults, "cookies": cookies}
        )
    except chromium.BrowserUnavailable:
        problem = "no_browser"
    except Problem as failure:
        problem = failure.code
    except (scratch.Lost, scratch.Full):
        problem = "scratch_lost"
    with batch.commit() as held:
        batch.finish(held, answered_at=timezone.now(), problem=problem, scratch=name, size=size)
        transaction.on_commit(lambda: scratch.store().delete([(row.scratch, row.size)]), robust=True)
