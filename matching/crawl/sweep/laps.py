"""Opening, resting and closing laps. No file's row is written for any of it.

Whoever opens a lap holds the lock that orders generations, and gives it one that no lap has had.
"""

from django.db.models import Q, QuerySet

from matching.crawl.frontier import scheduling
from matching.crawl.models import Arrears, Lap
from protection.jobs import ledger
from protection.jobs.models import Priority

# It waits for the face models, and takes up what waited for them.
NOTE_MODEL = "matching.note_model"


def in_force() -> QuerySet[Lap]:
    return Lap.objects.filter(resting=False, before__isnull=False)


def face_gap() -> QuerySet[Lap]:
    """There is one from the first file that is analysed without the face models, until they arrive."""
    return Lap.objects.filter(owner="", seeks=Lap.Seeks.SKIPPED_FACES, before=None)


def begin_face_gap() -> None:
    if not face_gap().exists():
        Lap.objects.create(seeks=Lap.Seeks.SKIPPED_FACES)
        ledger.enqueue(NOTE_MODEL)


def to_sweep() -> list[Lap]:
    """Nothing is fetched for its faces while they cannot be looked at: it would only be fetched again."""
    held_back = [Lap.Seeks.FACES, Lap.Seeks.SKIPPED_FACES] if face_gap().exists() else []
    return list(in_force().exclude(seeks__in=held_back))


def start(lap: Lap) -> None:
    """Saves a lap that is new, or has been looked up, and has the sweep set out for it."""
    lap.save()
    if lap.urgent:
        ledger.enqueue(scheduling.START_SWEEPS, priority=Priority.URGENT, hurry=True)
    else:
        ledger.enqueue(scheduling.START_SWEEPS)


def finish_look_up(lap: Lap, **learnt: object) -> None:
    """Its hits have been asked for. It then stands for its owner's earlier laps that need no more."""
    if not Lap.objects.filter(pk=lap.pk).update(looked_up=True, **learnt):
        return
    lap.refresh_from_db()
    if lap.seeks == Lap.Seeks.COPIES and not lap.since:
        earlier = Lap.objects.filter(owner=lap.owner, seeks=lap.seeks, looked_up=True, before__lt=lap.before)
        earlier.filter(Q() if lap.crops else Q(crops=False)).delete()
    start(lap)


def close_finished(counted_up_to: int) -> None:
    """Given the generation that every source's census has reached."""
    # A lap that was resting has not been counted either, but it never wakes without a new one.
    uncounted = in_force().filter(before__gt=counted_up_to).values("owner")
    counted = in_force().filter(looked_up=True).exclude(owner__in=uncounted)
    counted = counted.exclude(owner__in=Arrears.objects.filter(files__gt=0).values("owner"))
    done = counted.exclude(crops=True, owner__in=Arrears.objects.values("owner"))
    if ids := list(done.values_list("pk", flat=True)):
        Lap.objects.filter(pk__in=ids, resting=False).delete()
