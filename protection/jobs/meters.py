"""What the workers count. Counting costs no write: a process hands in its counts every few seconds.

A label is a stage or a code. It is never an id, a name or an address.
"""

import threading
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

SEPARATOR = "|"
# The last part of the key under which a histogram keeps the sum of its values.
SUM = "sum"

Counts = Mapping[str, float]

_lock = threading.Lock()
_unreported: dict[str, float] = {}


def _add(key: str, amount: float) -> None:
    with _lock:
        _unreported[key] = _unreported.get(key, 0) + amount


@dataclass(frozen=True)
class Meter:
    name: str
    meaning: str
    labels: tuple[str, ...] = ()

    def key(self, *labels: str) -> str:
        return SEPARATOR.join((self.name, *labels))

    def add(self, *labels: str, amount: float = 1) -> None:
        if amount:
            _add(self.key(*labels), amount)

    def among(self, counts: Counts) -> Iterator[tuple[tuple[str, ...], float]]:
        for key, value in sorted(counts.items()):
            name, *labels = key.split(SEPARATOR)
            if name == self.name:
                yield tuple(labels), value


@dataclass(frozen=True)
class Histogram(Meter):
    bounds: tuple[float, ...] = ()

    def observe(self, value: float, *labels: str) -> None:
        bound = (*self.bounds, float("inf"))[bisect_left(self.bounds, value)]
        self.add(*labels, str(float(bound)))
        self.add(*labels, SUM, amount=value)


LATENCY = Histogram(
    "stage_seconds",
    "The time that one batch, or one fetch, took.",
    ("stage",),
    (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000),
)
SCORES = Histogram(
    "face_score",
    "Each scanned face's best score with any client. Nearly all are strangers, so a shift shows drift.",
    (),
    tuple(step / 20 for step in range(21)),
)
DONE = Meter("items", "Rows that a stage has finished with, and fetches that arrived.", ("stage",))
PUT_BACK = Meter("items_put_back", "Rows that a stage handed back to be tried later.", ("stage",))
ERRORS = Meter("errors", "Faults, by their code or the name of their exception.", ("stage", "class"))
FETCHED = Meter("fetched_bytes", "Bytes that the crawl received.")
CACHE = Meter(
    "cache_lookups", "A hit is an unchanged page, or media that was already known.", ("cache", "result")
)
ANALYSIS = Meter("analysis_seconds", "Time for which analysis processes were busy.", ("kind",))
CLOSER_SEARCHES = Meter(
    "closer_searches", "Pictures without a face, by whether a backlog left time to look closer.", ("result",)
)
ALL = (LATENCY, SCORES, DONE, PUT_BACK, ERRORS, FETCHED, CACHE, ANALYSIS, CLOSER_SEARCHES)


@contextmanager
def handing_in() -> Iterator[Counts]:
    """What was counted since the last time. If the block fails, it is kept for the next."""
    global _unreported
    with _lock:
        counts, _unreported = _unreported, {}
    try:
        yield counts
    except BaseException:
        for key, amount in counts.items():
            _add(key, amount)
        raise
