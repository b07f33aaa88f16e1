"""A pass: one look through a source, from its start page to the last file."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from matching.crawl.extraction import normalise
from matching.crawl.fetching import problems
from matching.crawl.frontier import page_marks, scheduling, viewers
from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.frontier.discovery import Discoveries, page_key
from matching.crawl.frontier.page_marks import PageMark
from matching.crawl.frontier.shapes import Shapes
from matching.crawl.models import Census, Host, Media, Page, Shape, Source
from matching.crawl.skills import monitoring
from matching.crawl.sources import health
from protection.jobs import ledger
from protection.jobs.streams import Batch

# Where the start page is an entry screen or an error, this many pages behind it are read in every pass.
STAND_IN_PAGES = 10


def begin_due(batch: Batch[Source]) -> None:
    with frontier_lock(), batch.commit() as held:
        for source in Source.objects.filter(pk__in=[row.pk for row in held], state=Source.State.ACTIVE):
            begin(source)
            batch.finish([source], due_at=source.due_at)


def give_up(source: Source, _reason: str) -> None:
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now() + timedelta(hours=source.revisit_hours))


def begin(source: Source, *, everything: bool = False) -> None:
    """Call it under `frontier_lock`. Unchanged pages rest for some passes, unless `everything`."""
    now = timezone.now()
    source.passes += 1
    source.pass_started_at, source.links_skipped = now, 0
    source.due_at = now + timedelta(hours=source.revisit_hours)
    Shape.objects.filter(source=source).update(barren=0)

    pages = Page.objects.filter(source=source, tier=Page.Tier.HTTP).exclude(role=Page.Role.FILE)
    pages.filter(key=source.key).update(due_at=now, priority=scheduling.NEW)
    if pages.filter(key=source.key).exclude(problem="").exists():
        inside = pages.filter(role=Page.Role.PAGE, has_content=True).order_by("depth", "pk")[:STAND_IN_PAGES]
        pages.filter(pk__in=inside.values("pk")).update(due_at=now, priority=scheduling.NEW)
    page_marks.mark_all(source, PageMark.ALL if everything else PageMark.RESTED)
    failed = Media.objects.filter(source=source, stage=Media.Stage.FAILED)
    failed.filter(problems.worth_another_try(by_hand=everything)).update(
        stage=Media.Stage.FETCH, due_at=now, priority=scheduling.REVISIT, losses=0, renewals=0
    )
    if everything:
        Media.objects.filter(source=source, stage=Media.Stage.FETCH, due_at__gt=now).update(due_at=now)
        Host.objects.filter(name__in=[source.site, f"www.{source.site}"]).update(robots_at=None)

    shapes = Shapes(source)
    seeds = Discoveries(source, shapes)
    seeds.add_page(source.url, Page.Role.PAGE, None)
    seeds.add_page(normalise("/sitemap.xml", source.url) or source.url, Page.Role.LISTING, None)
    seeds.save()
    source.save(update_fields=["passes", "pass_started_at", "links_skipped", "due_at", "pages_known"])
    wake_hosts_of(source)
    Census.objects.get_or_create(source=source)
    scheduling.recount([source.pk])


def start_also_from(source: Source, url: str) -> None:
    """Call it under `frontier_lock`. The page is then read at the start of every pass."""
    seeds = Discoveries(source, Shapes(source))
    seeds.add_page(url, Page.Role.PAGE, None)
    seeds.save()
    page = Page.objects.filter(source=source, key=page_key(url))
    page.update(depth=0)
    page.filter(tier=Page.Tier.HTTP).update(due_at=timezone.now(), priority=scheduling.NEW)
    source.pass_started_at = source.pass_started_at or timezone.now()
    source.save(update_fields=["pages_known", "pass_started_at"])
    scheduling.wake_hosts(page.values_list("host", flat=True))


def wake_hosts_of(source: Source) -> None:
    pages = Page.objects.filter(source=source, due_at__isnull=False)
    media = Media.objects.filter(source=source, stage=Media.Stage.FETCH)
    scheduling.wake_hosts(pages.values_list("host", flat=True).union(media.values_list("host", flat=True)))


def read_again(source: Source) -> None:
    """Forgets which pages were unchanged, for when the way we read them has changed."""
    page_marks.mark_all(source, PageMark.UNREAD)
    source.cut_off = False  # until a link is left out again
    source.save(update_fields=["cut_off"])


def mark_more_pages(run: ledger.Run, source_id: str, mark: str, after: int) -> None:
    page_marks.go_on(run, source_id, mark, after)
    # If the last part had nothing due, no visit is left to end the pass.
    with frontier_lock():
        end_finished([UUID(source_id)])


def end_finished(source_ids: Iterable[UUID]) -> None:
    soon = timezone.now() + scheduling.SOON
    for source in Source.objects.filter(pk__in=list(source_ids), pass_started_at__isnull=False):
        if _has_work(source, soon):
            continue
        viewers.decide(source, again=True)
        if _has_work(source, soon):
            continue
        source.health, source.pass_started_at = health.after_pass(source), None
        if source.health not in health.SHUT_OUT:
            source.last_pass_at = timezone.now()
        source.save(update_fields=["health", "pass_started_at", "last_pass_at"])
        monitoring.ask_model_if_needed(source)


def _has_work(source: Source, by: datetime) -> bool:
    return (
        Page.objects.filter(source=source, due_at__lte=by).exclude(priority=scheduling.SWEEP).exists()
        or Media.objects.filter(source=source, stage=Media.Stage.FETCH, due_at__lte=by)
        .exclude(priority=scheduling.SWEEP)
        .exists()
        or page_marks.is_under_way(source.pk)
    )
