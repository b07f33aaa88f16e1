"""How casework has a page shown in the browser, which never runs beside the master key.

The address goes to the `browser` queue through the scratch store, and the answer comes back the same way.
The row between them holds neither.
"""

import json
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from matching.crawl import scratch
from matching.crawl.extraction import Extraction
from matching.crawl.extraction.sandbox import codec
from matching.crawl.frontier import scheduling
from matching.crawl.models import RenderRequest
from protection.jobs import dispatch

FORMAT_VERSION = 1
# Then the check goes on without it.
LONGEST_WAIT = timedelta(minutes=15)
# The links in an older answer may have expired.
FRESH_FOR = timedelta(minutes=5)
KEPT_FOR = LONGEST_WAIT + FRESH_FOR


@dataclass(frozen=True)
class Rendered:
    problem: str = ""  # `no_browser`, or why this page could not be shown
    url: str = ""
    found: Extraction = field(default_factory=Extraction)
    faults: tuple[str, ...] = ()
    cookies: str = ""


NO_BROWSER = Rendered("no_browser")


def is_possible() -> bool:
    return settings.CHROMIUM != "off"


def ask(url: str) -> UUID | None:
    """None if the scratch store cannot take the question."""
    try:
        name, size = put({"url": url})
    except (scratch.Full, OSError):
        return None
    row = RenderRequest.objects.create(scratch=name, size=size)
    dispatch.wake(scheduling.RENDERS)
    return row.pk


def awaited() -> QuerySet[RenderRequest]:
    return RenderRequest.objects.filter(due_at__isnull=False, created_at__gt=timezone.now() - LONGEST_WAIT)


def answer(render_id: UUID) -> Rendered | None:
    """None if it has gone stale or was lost, so that it is worth asking again."""
    row = RenderRequest.objects.filter(pk=render_id).first()
    if row and (row.problem or row.answered_at is None):
        return Rendered(row.problem or "timeout")
    if row is None or row.answered_at is None or row.answered_at < timezone.now() - FRESH_FOR:
        return None
    try:
        values = get(row)
    except scratch.Lost:
        return None
    found = codec.extraction_from(values["found"])
    return Rendered("", values["url"], found, tuple(values["faults"]), values["cookies"])


def forget(rows: QuerySet[RenderRequest]) -> None:
    items = list(rows.values_list("scratch", "size"))
    rows.delete()
    transaction.on_commit(lambda: scratch.store().delete(items), robust=True)


def forget_one(render_id: UUID | None) -> None:
    if render_id:
        forget(RenderRequest.objects.filter(pk=render_id))


def put(values: dict[str, Any]) -> tuple[str, int]:
    writer = scratch.store().writer(scratch.Area.IMAGES)
    writer.write(json.dumps({"version": FORMAT_VERSION, **values}).encode())
    writer.finish()
    return writer.name, writer.size


def get(row: RenderRequest) -> dict[str, Any]:
    return dict(json.loads(scratch.store().read(row.scratch, row.size)))
