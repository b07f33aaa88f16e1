"""Hands the text of pages to analysis through the scratch store, while any term is searched for."""

import json
from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import accumulate, pairwise
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from matching.crawl import scratch
from matching.crawl.fetching.results import PageText
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.frontier.discovery import page_key
from matching.crawl.models import Page, PageTexts, Source, TextDemand
from matching.crawl.sweep import page_cursor
from protection.jobs import dispatch, meters

# Workers that do not share a store, or its key, would otherwise read the same pages without a pause.
AFTER_A_LOSS = timedelta(hours=1)


def want(wanted: bool, *, afresh: bool = False) -> None:
    """With `afresh`, every page is read once more. No page's row is written to begin that."""
    if not afresh and bool(TextDemand.current()) == wanted:
        return
    with frontier_lock():
        TextDemand.objects.get_or_create(pk=1)
        TextDemand.objects.update(wanted=wanted, generation=F("generation") + int(wanted))
        if wanted:
            page_cursor.ask(Source.objects.exclude(passes=0).values_list("pk", flat=True))


def has_room() -> bool:
    return scratch.store().has_room(scratch.Area.TEXTS)


def put_aside(texts: Sequence[PageText]) -> PageTexts | None:
    """Call it before the transaction, and `hand_over` inside. What cannot be stored is found to be lost."""
    if not texts:
        return None
    parts = [part for each in texts for part in (each.words.encode(errors="replace"), each.body)]
    listing = [[(each.page_id, each.url, each.content_type) for each in texts], list(map(len, parts))]
    writer = scratch.store().writer(scratch.Area.TEXTS)
    try:
        for part in (json.dumps(listing).encode() + b"\n", *parts):
            writer.write(part)
        writer.finish()
    except scratch.Full:
        writer.discard()
    return PageTexts(scratch=writer.name, size=writer.size, pages=[each.page_id for each in texts])


def hand_over(row: PageTexts | None, *, late: Collection[UUID] = ()) -> None:
    """Call it under `frontier_lock`. `late` has the sources of pages read before the newest term came."""
    if row:
        row.save()
        dispatch.wake(scheduling.TEXTS)
    # The cursor passes over what is being fetched, so it would not come back for a term that came meanwhile.
    if late:
        page_cursor.ask(late)


def read(row: PageTexts) -> list[PageText]:
    """Raises `scratch.Lost`."""
    head, _, rest = scratch.store().read(row.scratch, row.size).partition(b"\n")
    pages, lengths = json.loads(head)
    parts = [rest[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
    return [
        PageText(page_id, url, content_type, words.decode(), body)
        for (page_id, url, content_type), words, body in zip(pages, parts[::2], parts[1::2], strict=True)
    ]


def forget(rows: Sequence[PageTexts]) -> None:
    PageTexts.objects.filter(pk__in=[row.pk for row in rows]).delete()
    items = [(row.scratch, row.size) for row in rows]
    # If this fails, the sweep for orphans takes them.
    transaction.on_commit(lambda: scratch.store().delete(items), robust=True)


def give_up(row: PageTexts, reason: str) -> None:
    """Its pages were not searched, so the sweep comes back for them."""
    meters.ERRORS.add(scheduling.TEXTS, reason)
    with frontier_lock():
        pages = Page.objects.filter(pk__in=row.pages)
        pages.update(text_generation=None)
        page_cursor.ask(pages.values_list("source", flat=True), AFTER_A_LOSS)
        forget([row])


def read_again(urls: Collection[str]) -> None:
    with frontier_lock():
        pages = Page.objects.filter(source__in=Source.objects.all(), key__in=list(map(page_key, urls)))
        pages.update(text_generation=None)
        pages.filter(due_at=None).update(due_at=timezone.now(), priority=scheduling.URGENT)
        scheduling.wake_hosts(pages.values_list("host", flat=True))
