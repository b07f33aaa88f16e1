"""The sum of all workers' counts. It only grows, whichever workers come and go."""

import time
from dataclasses import asdict, dataclass

from django.db import transaction

from protection.jobs import meters
from protection.jobs.models import Totals

# A stage that was not tried for this long is not in the same trouble when it is tried again.
FORGET_SECONDS = 900


@dataclass(frozen=True)
class Pulse:
    """When a stage last worked, in seconds since the epoch."""

    moved_at: float = 0
    tried_at: float = 0
    # Since when every row has been handed back, if that is so.
    stuck_since: float | None = None

    def after_trying(self, now: float) -> "Pulse":
        continues = self.stuck_since and now - self.tried_at < FORGET_SECONDS
        return Pulse(self.moved_at, now, self.stuck_since if continues else now)


@transaction.atomic
def add(counts: meters.Counts) -> None:
    if not counts:
        return
    totals, _created = Totals.objects.select_for_update().get_or_create(pk=1)
    for key, amount in counts.items():
        totals.counts[key] = totals.counts.get(key, 0) + amount
    now = time.time()
    for (stage,), _amount in meters.PUT_BACK.among(counts):
        totals.pulses[stage] = asdict(Pulse(**totals.pulses.get(stage, {})).after_trying(now))
    for (stage,), _amount in meters.DONE.among(counts):
        totals.pulses[stage] = asdict(Pulse(now, now))
    totals.save()


def counts() -> meters.Counts:
    return Totals.objects.values_list("counts", flat=True).first() or {}


def pulses() -> dict[str, Pulse]:
    stored = Totals.objects.values_list("pulses", flat=True).first() or {}
    return {stage: Pulse(**pulse) for stage, pulse in stored.items()}
