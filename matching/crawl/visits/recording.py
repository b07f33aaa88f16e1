"""Writes down what a batch of fetches came to. Use it under `frontier_lock`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from matching.crawl import scratch
from matching.crawl.extraction import Extraction, MediaKind, Wall, normalise
from matching.crawl.extraction.walls import is_account_address
from matching.crawl.fetching.results import GONE, FetchedFile, FetchedPage, FetchResult, Problem
from matching.crawl.frontier import renewals, scheduling, viewers
from matching.crawl.frontier.bulk import save_all
from matching.crawl.frontier.discovery import Discoveries
from matching.crawl.frontier.shapes import Shapes
from matching.crawl.models import FrameLink, Media, Page, Source, key_of
from matching.crawl.skills.monitoring import SkillYield
from matching.crawl.sources import health
from protection.core.chunking import chunks
from protection.jobs import dispatch

# An unchanged page is looked at after 1, 2, 4, then every 8 passes.
LONGEST_REST = 3
PAGE_FIELDS = (
    *Page.LEDGER_FIELDS,
    *("final_url", "role", "tier", "fetched_at", "problem", "etag", "last_modified", "digest"),
    *("unchanged", "next_pass", "has_content", "needs_browser", "has_player", "cookies", "incidental"),
    "text_generation",
)
MEDIA_FIELDS = (*Media.LEDGER_FIELDS, "kind", "stage", "problem", "scratch", "size", "cut_short", "renewals")
SOURCE_FIELDS = (
    "pages_known",
    "media_found",
    "requests",
    "bytes_fetched",
    "links_skipped",
    "cut_off",
    "health",
    "pass_started_at",
)

Fetched = tuple[Page | Media, FetchResult]


def record(results: Sequence[Fetched]) -> None:
    by_source: dict[UUID, list[Fetched]] = defaultdict(list)
    for row, outcome in results:
        by_source[row.source_id].append((row, outcome))
    for source in Source.objects.filter(pk__in=by_source):
        recorder = Recorder(source)
        for row, outcome in by_source[source.pk]:
            recorder.add(row, outcome)
        recorder.save()


class Recorder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.shapes = Shapes(source)
        self.discoveries = Discoveries(source, self.shapes)
        self._skill = SkillYield(source, self.shapes)
        self._pages: list[Page] = []
        self._media: list[Media] = []
        self._first_readings: list[tuple[Page, Extraction | None]] = []
        self._inlined: list[tuple[str, FetchedFile]] = []
        self._to_read_again: set[int] = set()
        self._to_render: set[int] = set()

    def count_traffic(self, outcome: FetchResult) -> None:
        self.source.requests += outcome.requests
        self.source.bytes_fetched += outcome.received

    def add(self, row: Page | Media, outcome: FetchResult) -> None:
        self.count_traffic(outcome)
        result = outcome.result
        if result is None:
            row.attempts = max(0, row.attempts - 1)
        elif self.source.scope.on_site(row.url):
            self.source.health = health.after_request(self.source, outcome)
        if isinstance(row, Media):
            self._media.append(row)
            self._file(row, result)
            return
        self._pages.append(row)
        self.discoveries.add(row, Extraction(listings=tuple(outcome.sitemaps)))
        if isinstance(result, FetchedPage):
            if row.depth == 0:
                # A start page that opens on a late retry takes up the pass that had ended without it.
                self.source.pass_started_at = self.source.pass_started_at or timezone.now()
            self._document(row, result)
        elif isinstance(result, Problem):
            self._failed_page(row, result)
        if result and row.key == self.source.key:
            self.source.health = health.after_start_page(self.source, row)

    def add_inlined(self, files: Mapping[str, FetchedFile]) -> None:
        self._inlined += files.items()

    def save(self) -> None:
        self._save_media()
        self.discoveries.save()
        self._save_inlined()
        for page, found in self._first_readings:
            self.shapes.count(page, found, new_media=page.pk in self.discoveries.fruitful)
        self._skill.save()
        self.shapes.save()
        save_all(self._pages, PAGE_FIELDS)
        if self._to_read_again:
            renewals.read_again(self._to_read_again)
        viewers.decide(self.source)
        self.source.save(update_fields=SOURCE_FIELDS)
        scheduling.recount([self.source.pk])
        players = Page.objects.filter(
            pk__in=self._to_render, has_player=True, needs_browser=False, due_at=None
        )
        to_render = players.update(needs_browser=True, tier=Page.Tier.BROWSER, due_at=timezone.now())
        if to_render or any(page.tier == Page.Tier.BROWSER for page in self._pages):
            dispatch.wake(scheduling.BROWSER)

    def _document(self, page: Page, document: FetchedPage) -> None:
        found = document.found
        if page.fetched_at is None and page.role == Page.Role.PAGE:
            self._first_readings.append((page, found))
        page.final_url = "" if document.url == page.url else document.url
        page.etag, page.last_modified, page.digest = document.etag, document.last_modified, document.digest
        page.text_generation = document.text_generation or page.text_generation
        page.cookies = document.cookies or ("" if found else page.cookies)
        self._settle(page, document.problem, changed=found is not None)
        self.add_inlined(document.inlined)
        if found and document.problem == "file":
            page.role, page.problem = Page.Role.FILE, ""
            for shown_on in self._showing(page):
                self.discoveries.add_media(shown_on, found.media)
            return
        if found:
            self.discoveries.add(page, found)
            self._skill.count(page, document.skill_found)
            page.has_content = not found.wall and found.has_content
            page.has_player = found.has_player
            is_signpost = found.onward not in ("", page.address)
            # Thumbnails of other videos are no proof that the player was understood.
            unread = not (page.has_content or is_signpost) or (found.has_player and not found.has_video)
            unread = unread or self.shapes.browser_pays(page)
            page.needs_browser = found.has_scripts and unread and document.problem in ("", "enter_screen")
            self.discoveries.read[page.pk] = not page.needs_browser
        # What scripts load may change while the page itself does not.
        if page.needs_browser and self.shapes.browser_worth_trying(page):
            page.tier, page.due_at = Page.Tier.BROWSER, timezone.now()

    def _showing(self, page: Page) -> list[Page]:
        links = FrameLink.objects.filter(frame=page).select_related("page")
        return [link.page for link in links] if links else [page.parent or page]

    def _failed_page(self, page: Page, problem: Problem) -> None:
        page.problem, page.incidental = problem.code, _is_incidental(page, problem.code)
        if problem.is_gone:
            self.discoveries.read[page.pk] = True
        if problem.passing and scheduling.retry(page, problem.code):
            return
        if problem.code == "postponed":
            page.settle()
            return
        if page.fetched_at is None and page.role == Page.Role.PAGE:
            self._first_readings.append((page, None))
        page.etag, page.last_modified, page.digest = "", "", None
        # /sitemap.xml is only our guess, so its absence is no fault of the site's.
        guessed = (
            page.role == Page.Role.LISTING and page.parent_id is None and problem.code.startswith("http_4")
        )
        self._settle(page, "" if guessed else problem.code, changed=problem.passing)

    def _settle(self, page: Page, problem: str, *, changed: bool) -> None:
        page.settle()
        page.problem, page.fetched_at = problem, timezone.now()
        page.incidental = _is_incidental(page, problem)
        page.unchanged = 0 if changed or page.needs_browser else min(page.unchanged + 1, LONGEST_REST)
        page.next_pass = self.source.passes + 2**page.unchanged

    def _file(self, media: Media, result: FetchedPage | FetchedFile | Problem | None) -> None:
        if isinstance(result, FetchedFile):
            media.settle(timezone.now())
            media.stage = Media.Stage.IMAGE if result.kind is MediaKind.IMAGE else Media.Stage.VIDEO
            media.kind, media.problem, media.renewals = result.kind, "", 0
            media.scratch, media.size, media.cut_short = result.name, result.size, result.cut_short
        elif isinstance(result, Problem):
            media.problem = result.code
            if result.passing and scheduling.retry(media, result.code):
                return
            is_viewer = result.code == "is_page" and media.linked
            if not is_viewer and renewals.may_help(media, result.code):
                renewals.wait(media)
                self._to_read_again.add(media.page_id)
                return
            media.settle()
            media.stage = Media.Stage.FAILED
            if media.kind == MediaKind.VIDEO:
                self._to_render.add(media.page_id)  # the player's script may know a better address
            # Wikis and picture hosts give their pages names that end in .jpg.
            url = normalise(media.url, page=True)
            if result.code == "is_page" and url and url in self.source.scope:
                self.discoveries.add_page(url, Page.Role.PAGE, media.page)
            elif is_viewer and url and not self.source.scope.on_site(url):
                for page in Page.objects.filter(source=self.source, sightings__media=media):
                    if page.address in self.source.scope:
                        self.discoveries.add_page(url, Page.Role.VIEWER, page)

    def _save_inlined(self) -> None:
        """Their bytes came with their pages. Those of pictures that need no analysis are let go."""
        files = {key_of(url): file for url, file in self._inlined}
        wanted = Media.objects.filter(stage=Media.Stage.FETCH)
        rows = [row for chunk in chunks(files) for row in wanted.filter(key__in=chunk)]
        for row in rows:
            self._file(row, files[row.key])
        save_all(rows, MEDIA_FIELDS)
        kept = {row.scratch for row in rows}
        if spare := [(file.name, file.size) for _, file in self._inlined if file.name not in kept]:
            transaction.on_commit(lambda: scratch.store().delete(spare), robust=True)
        if rows:
            dispatch.wake(scheduling.IMAGES)

    def _save_media(self) -> None:
        if not self._media:
            return
        # A row that has gone was barred while it was being fetched.
        present = set(
            Media.objects.filter(pk__in=[row.pk for row in self._media]).values_list("pk", flat=True)
        )
        if gone := [(row.scratch, row.size) for row in self._media if row.pk not in present]:
            transaction.on_commit(lambda: scratch.store().delete(gone), robust=True)
        save_all(self._media, MEDIA_FIELDS)
        for stage, stream in ((Media.Stage.IMAGE, scheduling.IMAGES), (Media.Stage.VIDEO, scheduling.VIDEOS)):
            if any(row.stage == stage for row in self._media):
                dispatch.wake(stream)


def _is_incidental(page: Page, problem: str) -> bool:
    """Whether the site can have been searched in full although this was not read."""
    if problem in (*GONE, "not_a_page", "barred") or page.role == Page.Role.STYLESHEET:
        return True
    if page.role == Page.Role.LISTING:
        return problem.startswith("http_4") or problem in (*Wall, "robots", "left_source")
    if page.depth == 0 and problem == Wall.ENTER_SCREEN:
        return True  # if no link leads past it, the source's health says so
    is_inner_page = page.role == Page.Role.PAGE and page.depth > 0
    return is_inner_page and bool(problem) and (problem == "left_source" or is_account_address(page.url))
