"""Tells scanning that what it compares with has changed. The caller holds `Search.locked()`."""

import uuid

from matching.crawl.models import Lap, Source
from matching.crawl.sweep import laps
from matching.models import Enrolment, Search


def revise(search: Search) -> None:
    """Every process reloads before its next batch. Enough when something was only taken away."""
    search.revision = uuid.uuid4()
    search.save()


def draw_line(search: Search) -> int:
    """Begins a generation, by which the files compared from now on are told from those before."""
    search.generation += 1
    revise(search)
    return search.generation


def advance(search: Search, *, watch_list: bool = False, urgent: bool = False) -> None:
    """Has every file with a face fetched and searched again for everybody; with `watch_list`, every file."""
    seeks = Lap.Seeks.EVERYTHING if watch_list else Lap.Seeks.FACES
    _start_common(Lap(seeks=seeks, before=draw_line(search), urgent=urgent))


def whole_lap(source: Source) -> None:
    """Takes the lock itself."""
    _start_common(Lap(seeks=Lap.Seeks.EVERYTHING, source=source, before=draw_line(Search.locked())))


def end_face_gap() -> None:
    """Has what was analysed without the models searched for faces. Takes the lock itself.

    With no face enrolled nothing is fetched: each client's own lap takes those files in when they come.
    """
    search = Search.locked()
    if not laps.face_gap().delete()[0]:
        return
    before = draw_line(search)
    if Enrolment.objects.exclude(references=[], widest_references=[]).exists():
        _start_common(Lap(seeks=Lap.Seeks.SKIPPED_FACES, before=before))


def _start_common(lap: Lap) -> None:
    Lap.objects.filter(owner="", seeks=lap.seeks, source=lap.source).delete()
    laps.start(lap)
