"""Tells scanning that what it compares with has changed. The caller holds `Search.locked()`."""

import uuid

from matching.crawl.models import Lap, Source
from matching.crawl.sweep import laps
from matching.models import Search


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


def _start_common(lap: Lap) -> None:
    Lap.objects.filter(owner="", seeks=lap.seeks, source=lap.source).delete()
    laps.start(lap)
