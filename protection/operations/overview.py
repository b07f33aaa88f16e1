"""The operations page's figures, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from matching.crawl.frontier import scheduling
from matching.crawl.scratch import Area
from matching.crawl.visits import traffic_meters
from matching.models import Candidate, CandidateState
from protection.jobs import ledger, meters, streams
from protection.jobs.flow_control import current_gear
from protection.jobs.flow_control.controller import Gear
from protection.jobs.models import Queue, Worker
from protection.operations import incidents
from protection.operations.models import Incident
from protection.operations.readings import backlogs, workers

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

GEARS = {
    Gear.FEED: (
        gettext_lazy("Fetching at full rate"),
        gettext_lazy("Analysis has room for more, so the crawl fetches as much as each site allows."),
    ),
    Gear.STEADY: (gettext_lazy("Steady"), gettext_lazy("Fetching and analysis are keeping pace.")),
    Gear.CATCH_UP: (
        gettext_lazy("Catching up"),
        gettext_lazy("Many pictures are waiting, so the crawl and videos slow down until they are done."),
    ),
    Gear.SPARE: (
        gettext_lazy("Saving memory"),
        gettext_lazy("A machine is short of memory, so work goes in small steps."),
    ),
    Gear.HALT: (
        gettext_lazy("Crawl halted"),
        gettext_lazy("The disk is full. Nothing is lost: the crawl goes on by itself when there is room."),
    ),
}
QUEUES = {
    Queue.INTERACTIVE: gettext_lazy("Photo checks"),
    Queue.CASEWORK: gettext_lazy("Rechecks, evidence and mail"),
    Queue.CRAWL: gettext_lazy("Visiting sites"),
    Queue.BROWSER: gettext_lazy("Pages that need a browser"),
    Queue.IMAGE: gettext_lazy("Analysing pictures"),
    Queue.VIDEO: gettext_lazy("Analysing videos"),
}


@dataclass(frozen=True)
class StageFigures:
    label: "StrOrPromise"
    a_minute: int
    waiting: int
    stalled: bool


@dataclass(frozen=True)
class QueueState:
    label: "StrOrPromise"
    waiting: int
    longest_wait: str
    workers: int


@dataclass(frozen=True)
class WorkerState:
    worker: Worker
    work: Sequence["StrOrPromise"]
    # The share of its analysers' time, as a percentage.
    busy: int
    # It has a GPU, and the models run on the processor all the same.
    gpu_unused: bool


def _duration(seconds: float) -> str:
    if seconds < 120:
        return _("%(count)d s") % {"count": seconds}
    if seconds < 7200:
        return _("%(count)d min") % {"count": seconds / 60}
    return _("%(count)d h") % {"count": seconds / 3600}


def _steps(living: list[Worker], waiting: dict[str, int], stalled: set[str]) -> dict[str, StageFigures]:
    def step(label: str, stage: str, *held_up_by: str) -> StageFigures:
        rate = sum(worker.rates.get(meters.DONE.key(stage), 0) for worker in living)
        return StageFigures(label, round(60 * rate), waiting[stage], not stalled.isdisjoint(held_up_by))

    return {
        "pages": step(
            _("Reading pages"),
            traffic_meters.PAGES,
            scheduling.HOSTS,
            scheduling.PASSES,
            scheduling.BROWSER,
            scheduling.TEXTS,
        ),
        "media": step(_("Fetching pictures and videos"), traffic_meters.MEDIA, scheduling.HOSTS),
        "images": step(_("Analysing pictures"), scheduling.IMAGES, scheduling.IMAGES, scheduling.LOCATIONS),
        "videos": step(_("Analysing videos"), scheduling.VIDEOS, scheduling.VIDEOS),
    }


def _queue(queue: Queue, by_stage: dict[str, backlogs.Backlog], living: list[Worker]) -> QueueState:
    own = [backlog for stage, backlog in by_stage.items() if streams.registry[stage].queue is queue]
    depth = sum(backlog.depth for backlog in own)
    longest = _duration(max(backlog.oldest_seconds for backlog in own)) if depth else "—"
    return QueueState(QUEUES[queue], depth, longest, sum(queue in worker.queues for worker in living))


def _worker(worker: Worker) -> WorkerState:
    busy = worker.rates.get(meters.ANALYSIS.key("image"), 0) / max(1, worker.analysers)
    work = [label for queue, label in QUEUES.items() if queue in worker.queues]
    return WorkerState(worker, work, round(100 * min(1, busy)), bool(worker.gpus) and worker.device == "cpu")


def context() -> dict[str, Any]:
    living, gear = workers.living(), current_gear.current()
    by_stage = backlogs.of_all()
    waiting = {name: backlog.depth for name, backlog in by_stage.items()} | backlogs.frontier()
    stalled = set(incidents.stalled_stages(by_stage))
    queues = {queue: _queue(queue, by_stage, living) for queue in Queue}
    scheduler_is_running, dead_letters = workers.scheduler_is_running(), ledger.dead_letters().count()
    faults = (
        stalled,
        dead_letters,
        not scheduler_is_running,
        gear is Gear.HALT,
        # An installation need not have a browser, unless pages are waiting for one.
        any(not one.workers and (one.waiting or queue is not Queue.BROWSER) for queue, one in queues.items()),
        any(worker.device == workers.UNUSABLE for worker in living),
    )
    return {
        "read_at": timezone.now(),
        "is_well": not any(faults) and not Incident.objects.exists(),
        "steps": _steps(living, waiting, stalled),
        "scratch": {str(area): round(100 * backlogs.scratch_share(area)) for area in Area},
        "fetched_a_minute": 60 * sum(worker.rates.get(meters.FETCHED.key(), 0) for worker in living),
        "to_review": Candidate.objects.filter(state=CandidateState.OPEN).count(),
        "gear": gear,
        "gear_name": GEARS[gear][0],
        "gear_meaning": GEARS[gear][1]
        if settings.FLOW_CONTROL
        else _("The pace is not adjusted automatically."),
        "batch_size": current_gear.batch_size(streams.registry[scheduling.IMAGES]),
        "scheduler_is_running": scheduler_is_running,
        "queues": list(queues.values()),
        "workers": [_worker(worker) for worker in living],
        "dead_letters": dead_letters,
    }
