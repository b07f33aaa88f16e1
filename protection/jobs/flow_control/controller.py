"""Chooses a gear so that analysis neither starves nor drowns. It has no clock and touches nothing."""

from dataclasses import dataclass
from enum import Enum

MEGABYTE = 1024**2


class Gear(Enum):
    """The stored name; a factor on the batch size; fetches in flight to one host; video's share of time.

    A host's approved request rate holds in every gear. Three fetches leave one for pictures beside
    two video downloads.
    """

    # Smaller batches spread the little there is over all workers, and more fetches hide a slow site.
    FEED = "feed", 0.5, 12, 1.0
    STEADY = "steady", 1.0, 6, 1.0
    # Large batches commit less often, and what fetching and video give up goes to pictures.
    CATCH_UP = "catch_up", 2.0, 3, 0.25
    SPARE = "spare", 0.25, 3, 0.1
    # Analysis goes on, because it empties the scratch store.
    HALT = "halt", 1.0, 0, 1.0

    def __init__(self, code: str, batch: float, fetches: int, video_share: float) -> None:
        self.code, self.batch, self.fetches, self.video_share = code, batch, fetches, video_share

    @classmethod
    def named(cls, code: str | None) -> "Gear":
        return next((gear for gear in cls if gear.code == code), cls.STEADY)


@dataclass(frozen=True)
class Reading:
    # Fetched pictures that no worker has yet.
    backlog: int
    # Pictures analysed in a second, lately.
    throughput: float
    # How full the pictures' part of the scratch store is, from 0 to 1.
    scratch: float
    # Bytes, on the machine that has least.
    memory_free: int
    disk_free: int


@dataclass(frozen=True)
class Band:
    """A condition begins at one value and ends only at another, so that noise cannot flip it."""

    begins: float
    ends: float

    def holds(self, value: float, already: bool) -> bool:
        edge = self.ends if already else self.begins
        return value >= edge if self.begins > self.ends else value <= edge


# What is left is for casework, which must be able to write when the crawl cannot.
DISK_FULL = Band(512 * MEGABYTE, 1024 * MEGABYTE)
# One large picture takes about this much to decode.
MEMORY_SHORT = Band(512 * MEGABYTE, 1024 * MEGABYTE)
# Seconds of analysis in the backlog, and the share of the scratch store that is in use.
BACKLOG_LONG, SCRATCH_FILLING = Band(60, 30), Band(0.8, 0.5)
BACKLOG_SHORT, SCRATCH_ROOMY = Band(5, 15), Band(0.2, 0.5)
# A shift takes about this long to show in the backlog. Only a shortage interrupts it.
DWELL_SECONDS = 5
# How fast the estimate of analysis's capacity follows what is measured.
SMOOTHING_SECONDS = 10
LEAST_CAPACITY = 1.0


@dataclass
class Controller:
    gear: Gear = Gear.STEADY
    # Pictures a second that analysis manages when it has enough.
    capacity: float = LEAST_CAPACITY
    _held_seconds: float = DWELL_SECONDS

    def step(self, reading: Reading, seconds: float) -> Gear:
        """`seconds` have passed since the last step."""
        self._learn(reading, seconds)
        self._held_seconds += seconds
        wanted = self._wanted(reading)
        if wanted is not self.gear and (
            wanted in (Gear.HALT, Gear.SPARE) or self._held_seconds >= DWELL_SECONDS
        ):
            self.gear, self._held_seconds = wanted, 0
        return self.gear

    def _learn(self, reading: Reading, seconds: float) -> None:
        """A starved worker's throughput says only that it can do at least that much."""
        if reading.backlog:
            self.capacity += (reading.throughput - self.capacity) * min(1, seconds / SMOOTHING_SECONDS)
        self.capacity = max(self.capacity, reading.throughput, LEAST_CAPACITY)

    def _wanted(self, reading: Reading) -> Gear:
        if DISK_FULL.holds(reading.disk_free, self.gear is Gear.HALT):
            return Gear.HALT
        if MEMORY_SHORT.holds(reading.memory_free, self.gear is Gear.SPARE):
            return Gear.SPARE
        backlog = reading.backlog / self.capacity
        behind, hungry = self.gear is Gear.CATCH_UP, self.gear is Gear.FEED
        if BACKLOG_LONG.holds(backlog, behind) or SCRATCH_FILLING.holds(reading.scratch, behind):
            return Gear.CATCH_UP
        if BACKLOG_SHORT.holds(backlog, hungry) and SCRATCH_ROOMY.holds(reading.scratch, hungry):
            return Gear.FEED
        return Gear.STEADY
