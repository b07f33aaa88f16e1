"""Timing a contender beside its baseline."""

import time
from collections.abc import Callable

ROUNDS = 3


def best_seconds(*contenders: Callable[[], object]) -> list[float]:
    """The best time of each, taken in turns so that other load affects all alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(ROUNDS):
        for number, contender in enumerate(contenders):
            start = time.perf_counter()
            contender()
            best[number] = min(best[number], time.perf_counter() - start)
    return best
