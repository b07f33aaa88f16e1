"""The crawl's streams and jobs."""

from datetime import timedelta

from django.db.models import Exists
from django.utils import timezone

from matching.crawl import renders, scratch
from matching.crawl.browser import casework
from matching.crawl.browser import work as browser
from matching.crawl.frontier import page_marks, scheduling
from matching.crawl.models import Census, Host, Media, PageTexts, RenderRequest, Source, Sweep
from matching.crawl.skills import monitoring
from matching.crawl.sources import census, passes, skill_versions
from matching.crawl.sweep import cursor, page_cursor
from matching.crawl.visits import host_visit
from protection.jobs import ledger, streams
from protection.jobs.flow_control import current_gear
from protection.jobs.models import Queue

streams.register(
    streams.Stream(
        name=scheduling.HOSTS,
        queue=Queue.CRAWL,
        rows=Host.objects.all,
        # A host that waits for its turn is still due, and so counts as pending.
        narrow=lambda hosts: hosts.filter(not_before__lte=timezone.now()),
        order=("not_before",),
        work=host_visit.visit,
        give_up=host_visit.give_up,
        ready=current_gear.may_fetch,
        time_limit=host_visit.TIME_LIMIT,
    )
)

streams.register(
    streams.Stream(
        name=scheduling.PASSES,
        queue=Queue.CRAWL,
        rows=lambda: Source.objects.filter(state=Source.State.ACTIVE),
        work=passes.begin_due,
        give_up=passes.give_up,
    )
)

streams.register(
    streams.Stream(
        name=scheduling.BROWSER,
        queue=Queue.BROWSER,
        rows=browser.waiting_pages,
        work=browser.work,
        give_up=browser.give_up,
        ready=current_gear.may_fetch,
        max_attempts=3,
    )
)

streams.register(
    streams.Stream(
        name=scheduling.RENDERS,
        queue=Queue.BROWSER,
        rows=renders.awaited,
        work=casework.work,
        give_up=casework.give_up,
        max_attempts=2,
    )
)

streams.register(
    streams.Stream(
        name=scheduling.SWEEPS,
        queue=Queue.CRAWL,
        rows=Sweep.objects.all,
        order=("due_at",),
        work=cursor.step,
        give_up=cursor.give_up,
    )
)

streams.register(
    streams.Stream(
        name=scheduling.PAGE_SWEEPS,
        queue=Queue.CRAWL,
        rows=page_cursor.of_active_sources,
        order=("due_at",),
        work=page_cursor.step,
        give_up=page_cursor.give_up,
    )
)

streams.register(
    streams.Stream(
        name=scheduling.CENSUS,
        queue=Queue.CRAWL,
        rows=Census.objects.all,
        # One at a time, so that counting never holds more than one of the crawl's threads.
        narrow=lambda rows: rows.filter(~Exists(Census.objects.filter(lease__isnull=False))),
        order=("due_at",),
        work=census.take,
        give_up=census.give_up,
        time_limit=timedelta(hours=1),
    )
)


@ledger.handler(scheduling.START_SWEEPS, Queue.CRAWL)
def start_sweeps(run: ledger.Run, hurry: bool = False) -> None:
    cursor.ask_all(hurry=hurry)
    with run.commit():
        census.ensure_all()
        scheduling.recount()


ledger.handler(page_marks.JOB, Queue.CRAWL)(passes.mark_more_pages)
ledger.handler(monitoring.WRITE_JOB, Queue.CRAWL)(skill_versions.write_with_model)


def _scratch_is_in_use() -> bool:
    return RenderRequest.objects.exists() or any(scratch.store().used(area) for area in scratch.Area)


ledger.only_when("crawl.tidy_scratch", _scratch_is_in_use)


@ledger.handler("crawl.tidy_scratch", Queue.CRAWL, every=timedelta(minutes=1))
def tidy_scratch(run: ledger.Run) -> None:
    waiting = Media.objects.filter(stage__in=Media.WAITING, due_at__isnull=False)
    renders.forget(RenderRequest.objects.filter(created_at__lt=timezone.now() - renders.KEPT_FOR))
    in_use = waiting.values_list("scratch", flat=True).union(
        *(model.objects.values_list("scratch", flat=True) for model in (RenderRequest, PageTexts))
    )
    scratch.store().remove_orphans(lambda: set(in_use.all()))
