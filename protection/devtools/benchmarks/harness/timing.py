"""Timing a contender beside its baseline."""

import time
from collections.abc import Callable

ROUNDS = 3


def best_seconds(
    *contenders: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The best time of each, taken in turns so that other load affects all alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(ROUNDS):
        for number, contender in enumerate(contenders):
            start = clock()
            contender()
            best[number] = min(best[number], clock() - start)
    return best
