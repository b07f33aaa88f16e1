"""The whole installation's figures, read from the database, in Prometheus's format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from django.db.models import Count
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from matching.crawl.frontier import scheduling
from matching.crawl.scratch import Area
from protection.jobs import ledger, meters, streams, totals
from protection.jobs.flow_control import current_gear
from protection.jobs.flow_control.controller import Gear
from protection.jobs.models import Queue
from protection.operations import incidents
from protection.operations.models import Webhook
from protection.operations.readings import backlogs, workers

PREFIX = "protection_"


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[object]]) -> Metric:
    """Each row is its labels, then its value. An unknown value is left out."""
    family = GaugeMetricFamily(PREFIX + name, meaning, labels=labels)
    for *names, value in rows:
        if isinstance(value, int | float):
            family.add_metric([str(name) for name in names], float(value))
    return family


def _counter(meter: meters.Meter, counts: meters.Counts) -> Metric:
    family = CounterMetricFamily(PREFIX + meter.name, meter.meaning, labels=meter.labels)
    for labels, value in meter.among(counts):
        family.add_metric(labels, value)
    return family


def _histogram(meter: meters.Histogram, counts: meters.Counts) -> Metric:
    family = HistogramMetricFamily(PREFIX + meter.name, meter.meaning, labels=meter.labels)
    series: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for (*labels, part), value in meter.among(counts):
        series[tuple(labels)][part] = value
    bounds = [*map(float, meter.bounds), float("inf")]
    for names, parts in series.items():
        below = accumulate(parts.get(str(bound), 0) for bound in bounds)
        buckets = list(zip(map(floatToGoString, bounds), below, strict=True))
        family.add_metric(names, buckets, parts.get(meters.SUM, 0))
    return family


def _counted() -> Iterator[Metric]:
    counts = totals.counts()
    for meter in meters.ALL:
        yield _histogram(meter, counts) if isinstance(meter, meters.Histogram) else _counter(meter, counts)
    images, busy = counts.get(meters.DONE.key(scheduling.IMAGES)), counts.get(meters.ANALYSIS.key("image"), 0)
    yield _gauge(
        "compute_seconds_per_thousand_images",
        "Analysis time for a thousand pictures, since the installation was made.",
        [],
        [[1000 * busy / images]] if images else [],
    )


def _waiting() -> Iterator[Metric]:
    found = [(stream.queue, name, backlogs.of(stream)) for name, stream in streams.registry.items()]
    depths = ((queue, stage, backlog.depth) for queue, stage, backlog in found)
    ages = ((queue, stage, backlog.oldest_seconds) for queue, stage, backlog in found)
    yield _gauge("queue_depth", "Rows that are due or being worked on.", ["queue", "stage"], depths)
    yield _gauge("queue_age_seconds", "How long the oldest has been due.", ["queue", "stage"], ages)
    yield _gauge("frontier_depth", "Addresses due for fetching.", ["stage"], backlogs.frontier().items())
    shares = ((area, backlogs.scratch_share(area)) for area in Area)
    yield _gauge("scratch_used_ratio", "How full the scratch store is.", ["area"], shares)
    yield _gauge("dead_letters", "Jobs that kept failing.", [], [[ledger.dead_letters().count()]])
    events = Webhook.objects.aggregate(count=Count("deliveries"))["count"]
    yield _gauge("webhook_events_waiting", "Events not yet delivered.", [], [[events]])


def _machines() -> Iterator[Metric]:
    living = workers.living()
    serving = ((queue, sum(queue in worker.queues for worker in living)) for queue in Queue)
    yield _gauge("workers", "Worker processes that take from a queue.", ["queue"], serving)
    devices = ((worker.name, worker.device, worker.analysers) for worker in living if worker.device)
    yield _gauge("analysers", "Processes for pictures, by their real device.", ["worker", "device"], devices)
    memory = ((worker.name, worker.memory_free) for worker in living)
    yield _gauge("memory_free_bytes", "Memory left to a worker.", ["worker"], memory)
    disks = ((worker.name, worker.disk_free) for worker in living)
    yield _gauge("disk_free_bytes", "Room on a worker's watched disk.", ["worker"], disks)
    for name, meaning, figure in (
        ("gpu_use_ratio", "The share of time for which a GPU was busy.", "use"),
        ("gpu_memory_used_bytes", "GPU memory in use.", "memory_used"),
        ("gpu_memory_total_bytes", "GPU memory fitted.", "memory_total"),
    ):
        rows = [(each.name, number, gpu[figure]) for each in living for number, gpu in enumerate(each.gpus)]
        yield _gauge(name, meaning, ["worker", "gpu"], rows)


def _state() -> Iterator[Metric]:
    engaged, present = current_gear.current(), incidents.present()
    yield _gauge("gear", "1 for the present gear.", ["gear"], ((gear.code, gear is engaged) for gear in Gear))
    yield _gauge("scheduler_up", "1 while a scheduler runs.", [], [[workers.scheduler_is_running()]])
    yield _gauge(
        "trouble", "1 while it is so.", ["kind"], ((kind, kind in present) for kind in incidents.IncidentKind)
    )


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        for part in (_counted, _waiting, _machines, _state):
            yield from part()


def render() -> bytes:
    return generate_latest(Installation())
