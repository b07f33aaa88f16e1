"""A day in the life of ten machines. Only the controller is real; the rest is arithmetic on queues.

One machine holds the services and the portal, three crawl, and six analyse on their processors.
"""

from dataclasses import dataclass

import numpy as np

from matching.crawl.scratch.items import MAX_WAITING_IMAGES
from protection.jobs.flow_control.controller import Controller, Gear, Reading
from protection.jobs.models import Queue
from protection.runtime.embedded import threads_for

HOUR, DAY = 3600, 86_400
PICTURES_A_DAY = 880_000
CRAWL_MACHINES, ANALYSIS_MACHINES, CORES = 3, 6, 4
# Video never runs out, so its processes take all the time that the gear allows them.
VIDEO_PROCESSES = CORES // 2
SITES, REQUESTS_PER_SECOND, PICTURES_A_PAGE = 20, 5, 10
# A site posts in bursts this far apart on average, and thrice as much in its evening as in its morning.
BURST_SECONDS, DAILY_SWING = 300, 0.5
# Each site's time to answer changes every minute, around this median.
LATENCY_SECONDS, LATENCY_SPREAD = 0.5, 1.0
PLENTY = 1 << 40

# What goes wrong, in hours of the day. A new client has this many old pictures fetched again.
NEW_CLIENT_AT, OLD_PICTURES = 9, 500_000
ALL_BUT_ONE_LOST, MEMORY_SHORT, DISK_FULL = (10, 11), (14, 14.25), (17, 17.25)


@dataclass(frozen=True)
class SimulatedDay:
    # The share of the day's pictures, new and old, that were searched by midnight.
    searched: float
    # The wait in the scratch store, at the 99th percentile of the day's moments.
    wait_seconds: float
    # For how long the scratch store was full.
    full_seconds: float
    # The share of the analysis machines' time that went to pictures.
    load: float
    shifts: int


def _during(hours: tuple[float, float], now: float) -> bool:
    return hours[0] * HOUR <= now < hours[1] * HOUR


def _posts(chance: np.random.Generator, step: int) -> np.ndarray:
    times = np.arange(0, DAY, step)
    rhythm = 1 - DAILY_SWING * np.sin(2 * np.pi * times / DAY)
    bursts = chance.random((len(times), SITES)) < step / BURST_SECONDS
    sizes = bursts * chance.lognormal(0, 1, bursts.shape) * rhythm[:, None]
    return sizes * PICTURES_A_DAY / sizes.sum()


def simulate(core_rate: float, *, controlled: bool, step: int = 1) -> SimulatedDay:
    """`core_rate` is the pictures that one core analyses in a second."""
    chance = np.random.default_rng(0)
    posts = _posts(chance, step)
    latencies = LATENCY_SECONDS * chance.lognormal(0, LATENCY_SPREAD, (DAY // 60, SITES))
    controller, gear, unfetched = Controller(), Gear.STEADY, np.zeros(SITES)
    backlog = searched = full_seconds = 0.0
    waits, shifts = [], 0
    for now, posted in zip(range(0, DAY, step), posts, strict=True):
        unfetched += posted + (OLD_PICTURES / SITES if now == NEW_CLIENT_AT * HOUR else 0)
        machines = 1 if _during(ALL_BUT_ONE_LOST, now) else ANALYSIS_MACHINES
        capacity = machines * CORES * core_rate * CORES / (CORES + VIDEO_PROCESSES * gear.video_share)
        analysed = min(backlog, capacity * step)

        requests = np.minimum(REQUESTS_PER_SECOND, gear.fetches / latencies[now // 60]) * step
        busy_sites = max(1, int(np.count_nonzero(unfetched)))
        visited = min(1, CRAWL_MACHINES * threads_for(Queue.CRAWL) / busy_sites)
        fetched = np.minimum(unfetched, requests * visited * PICTURES_A_PAGE / (PICTURES_A_PAGE + 1))
        room = 0 if _during(DISK_FULL, now) else MAX_WAITING_IMAGES - (backlog - analysed)
        if fetched.sum() > room:
            fetched *= room / fetched.sum()
        unfetched -= fetched
        backlog, searched = backlog - analysed + float(fetched.sum()), searched + analysed
        waits.append(backlog / capacity)
        full_seconds += step * (backlog > MAX_WAITING_IMAGES - 1)

        if controlled:
            reading = Reading(
                backlog=max(0, round(backlog - capacity * step)),
                throughput=analysed / step,
                scratch=backlog / MAX_WAITING_IMAGES,
                memory_free=0 if _during(MEMORY_SHORT, now) else PLENTY,
                disk_free=0 if _during(DISK_FULL, now) else PLENTY,
            )
            before, gear = gear, controller.step(reading, step)
            shifts += gear is not before
    return SimulatedDay(
        searched=searched / (PICTURES_A_DAY + OLD_PICTURES),
        wait_seconds=float(np.percentile(waits, 99)),
        full_seconds=full_seconds,
        load=searched / (ANALYSIS_MACHINES * CORES * core_rate * DAY),
        shifts=shifts,
    )
