"""A visit: a few seconds of fetching from one leased host.

Fetches run in threads. This thread alone uses the database: it writes down what has arrived and takes
the next rows in one transaction, a few times a second.
"""

import logging
import threading
import time
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from matching.crawl import scratch, texts
from matching.crawl.extraction import MediaKind
from matching.crawl.fetching.files import NoRoom, fetch_file
from matching.crawl.fetching.pacing import Postponed
from matching.crawl.fetching.pages import SiteSkill, fetch_page
from matching.crawl.fetching.politeness import Fetcher, HostPoliteness
from matching.crawl.fetching.results import FetchedFile, FetchedPage, Problem
from matching.crawl.fetching.streams import VIDEO_SECONDS
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.frontier.shapes import Shapes
from matching.crawl.models import Host, Media, Page, Source, TextDemand
from matching.crawl.skills.monitoring import active_skill
from matching.crawl.sources import passes
from matching.crawl.sweep import cursor, page_cursor
from matching.crawl.visits import traffic_meters
from matching.crawl.visits.recording import record
from matching.crawl.visits.thread_pool import ThreadPool
from protection.jobs.flow_control import current_gear
from protection.jobs.models import Lease
from protection.jobs.streams import Batch

logger = logging.getLogger(__name__)

# Then the host goes to the back of the queue.
VISIT_SECONDS = 10
TIME_LIMIT = timedelta(seconds=3 * VIDEO_SECONDS)
VIDEO_LANES = 2
BATCH_ROWS = 100
WRITE_SECONDS = 0.25
NO_ROOM_SECONDS = 0.5


@dataclass(eq=False)
class _Request:
    row: Page | Media
    fetcher: Fetcher
    referer: str
    skill: SiteSkill | None
    text_generation: int
    started: float | None = None
    done: bool = False

    @property
    def is_video(self) -> bool:
        return isinstance(self.row, Media) and self.row.kind == MediaKind.VIDEO


def visit(batch: Batch[Host]) -> None:
    _Visit(batch).run()


def give_up(host: Host, _reason: str) -> None:
    Host.objects.filter(pk=host.pk).update(due_at=timezone.now() + timedelta(hours=1))


class _Visit:
    def __init__(self, batch: Batch[Host]) -> None:
        self._batch, (self._host,) = batch, batch.rows
        self._attention = threading.Event()
        self._politeness = HostPoliteness(self._host, self._attention.set)
        self._requests: list[_Request] = []
        self._began = time.monotonic()
        self._sources: dict[UUID, Source] = {}
        self._no_room: set[MediaKind] = set()
        self._taken = 0
        self._text_generation = 0
        self._texts_wait = False
        self._threads = ThreadPool(current_gear.current().fetches)

    def run(self) -> None:
        try:
            while True:
                self._threads.resize(current_gear.current().fetches)
                self._threads.add([partial(self._fetch, request) for request in self._step()])
                if not self._requests:
                    break
                self._wait()
        finally:
            for request in self._requests:
                request.fetcher.cancelled = True
            self._politeness.pacer.back_off(0)
            self._threads.close()
        self._leave()

    def _wait(self) -> None:
        """Until there is something to write, or, during a long download, time to look for more work."""
        began = time.monotonic()
        while not all(request.done for request in self._requests):
            waited = time.monotonic() - began
            if waited >= (
                WRITE_SECONDS if any(request.done for request in self._requests) else 4 * WRITE_SECONDS
            ):
                return
            self._attention.wait(WRITE_SECONDS / 2)
            self._attention.clear()
            self._politeness.pacer.tend()

    def _step(self) -> list[_Request]:
        done = [request for request in self._requests if request.done]
        self._requests = [request for request in self._requests if request not in done]
        kinds = self._kinds_with_room() if self._wants_more() else None
        read = {
            request: result
            for request in done
            if isinstance(result := request.fetcher.outcome.result, FetchedPage)
        }
        aside = texts.put_aside([page.text for page in read.values() if page.text])
        with frontier_lock(), self._batch.commit():
            record([(request.row, request.fetcher.outcome) for request in done])
            self._text_generation = TextDemand.current()
            began = {
                request.row.source_id for request in read if request.text_generation < self._text_generation
            }
            texts.hand_over(aside, late=began)
            self._refresh_sources()
            taken = self._take(kinds) if kinds is not None else []
        self._requests += taken
        self._taken += len(taken)
        return taken

    def _wants_more(self) -> bool:
        pacer, now = self._politeness.pacer, time.monotonic()
        if pacer.stopped or pacer.delay > 2 or any(request.started is None for request in self._requests):
            return False
        if any(request.started and now - request.started > VISIT_SECONDS for request in self._requests):
            # The worker is held in any case, so the host's other work need not wait.
            return now - self._began < VIDEO_SECONDS and len(self._requests) < self._threads.width
        if pacer.delay > 0.05 and Lease.objects.filter(stream=scheduling.HOSTS, started_at=None).exists():
            return False  # another host can use this worker while we would only wait
        return now - self._began < VISIT_SECONDS and len(self._requests) < self._threads.width

    def _kinds_with_room(self) -> list[MediaKind]:
        areas = {MediaKind.IMAGE: scratch.Area.IMAGES, MediaKind.VIDEO: scratch.Area.VIDEOS}
        try:
            self._no_room.update(kind for kind in MediaKind if not scratch.store().has_room(areas[kind]))
            self._texts_wait = bool(self._text_generation or TextDemand.current()) and not texts.has_room()
        except OSError:
            logger.warning("The scratch store cannot be reached")
            self._no_room.update(MediaKind)
            self._batch.put_back.add(self._host.pk)
        return [kind for kind in MediaKind if kind not in self._no_room]

    def _refresh_sources(self) -> None:
        wanted = {request.row.source_id for request in self._requests}
        paused = set(
            Source.objects.filter(pk__in=wanted, state=Source.State.PAUSED).values_list("pk", flat=True)
        )
        for request in self._requests:
            request.fetcher.cancelled = request.fetcher.cancelled or request.row.source_id in paused

    def _due(self, kinds: list[MediaKind]) -> list[Page | Media]:
        now, order = timezone.now(), ("priority", "due_at", "pk")
        limits = {
            MediaKind.IMAGE: BATCH_ROWS,
            MediaKind.VIDEO: max(0, VIDEO_LANES - sum(t.is_video for t in self._requests)),
        }
        busy_media = [request.row.pk for request in self._requests if isinstance(request.row, Media)]
        busy_pages = [request.row.pk for request in self._requests if isinstance(request.row, Page)]
        rows: list[Page | Media] = []
        for kind in sorted(kinds, reverse=True):
            media = (
                scheduling.media_of(self._host.pk, kind).filter(due_at__lte=now).exclude(pk__in=busy_media)
            )
            rows += media.order_by(*order)[: limits[kind]]
        pages = scheduling.pages_of(self._host.pk).filter(due_at__lte=now).exclude(pk__in=busy_pages)
        urgent = sum(row.priority <= scheduling.NEW for row in rows)
        rows += pages.order_by(*order)[: 0 if self._texts_wait else max(0, BATCH_ROWS - urgent)]
        # Among equals media goes first: a picture searched is worth more than a page known.
        rows.sort(key=lambda row: scheduling.rank(row, now))
        # A row that may have killed a worker goes without others, so that it costs them no attempts.
        suspects = [row for row in rows if row.attempts >= 2 and not row.problem]
        return suspects[:1] or rows[:BATCH_ROWS]

    def _take(self, kinds: list[MediaKind]) -> list[_Request]:
        rows = self._due(kinds)
        sources = Source.objects.in_bulk({row.source_id for row in rows})
        self._sources |= sources
        shapes = {pk: Shapes(source) for pk, source in sources.items()}
        skills = {pk: active_skill(source) for pk, source in sources.items()}
        parents = {row.parent_id if isinstance(row, Page) else row.page_id for row in rows}
        shown_on = Page.objects.filter(pk__in=parents).only("url", "final_url", "role", "cookies").in_bulk()
        requests, seconds = [], 0.0
        for row in rows:
            parent = shown_on.get((row.parent_id if isinstance(row, Page) else row.page_id) or 0)
            fetcher = Fetcher(self._politeness, sources[row.source_id])
            referer = fetcher.come_from(parent, row)
            request = _Request(row, fetcher, referer, skills[row.source_id], self._text_generation)
            row.attempts += 1
            if row.attempts > scheduling.MAX_ATTEMPTS:
                request.fetcher.outcome.result = Problem("worker_lost")
            elif isinstance(row, Page) and shapes[row.source_id].is_trapped(row):
                request.fetcher.outcome.result = Problem("postponed")
            else:
                seconds += self._politeness.gap(fetcher.source, off_source=fetcher.off_source)
            requests.append(request)
            if seconds >= 1:
                break
        # Counted before the work, because a row that kills its worker gets no chance to count it after.
        for model in (Page, Media):
            taken = [request.row.pk for request in requests if isinstance(request.row, model)]
            model._default_manager.filter(pk__in=taken).update(attempts=F("attempts") + 1)
        return requests

    def _fetch(self, request: _Request) -> None:
        request.started = time.monotonic()
        outcome = request.fetcher.outcome
        try:
            outcome.result = outcome.result or self._result(request)
        except Problem as problem:
            outcome.result = problem
        except NoRoom:
            self._no_room.add(
                MediaKind(request.row.kind) if isinstance(request.row, Media) else MediaKind.IMAGE
            )
        except Postponed:
            pass
        except Exception:
            logger.exception("Could not fetch %s %s", type(request.row).__name__, request.row.pk)
            outcome.result = Problem("internal_error", passing=True)
        traffic_meters.fetched(request.row, outcome, time.monotonic() - request.started)
        request.done = True
        if all(other.done for other in reversed(self._requests)):
            self._attention.set()

    def _result(self, request: _Request) -> FetchedPage | FetchedFile:
        if isinstance(request.row, Page):
            return fetch_page(
                request.fetcher, request.row, request.referer, request.skill, request.text_generation
            )
        if request.row.kind in self._no_room:
            raise Postponed
        url = request.row.link or request.row.url
        return fetch_file(request.fetcher, url, request.referer, settings.MAX_VIDEO_BYTES)

    def _leave(self) -> None:
        with frontier_lock(), self._batch.commit() as held:
            now, due = timezone.now(), scheduling.next_work(self._host.pk)
            if due and due <= now + scheduling.SOON:
                self._politeness.pacer.back_off((due - now).total_seconds())
                due = now
            if (self._no_room or self._texts_wait) and not self._taken:
                self._politeness.pacer.back_off(NO_ROOM_SECONDS)
            self._politeness.save()
            turn = Host.objects.values_list("not_before", flat=True).get(pk=self._host.pk)
            self._batch.finish(
                held, due_at=max(due, turn) if due and turn > now + scheduling.LONGEST_PENDING_WAIT else due
            )
            cursor.go_on(self._host.pk)
            page_cursor.go_on(self._sources)
            passes.end_finished(self._sources)
