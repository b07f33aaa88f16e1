"""Works out which old files a change to one case's search can find anything in, and opens laps for those.

A case that is paused, or made stricter, has a gap: a lap with no end yet, over what is analysed meanwhile.
"""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet

from cases.models import Case, Sensitivity
from matching.crawl.models import Arrears, Lap
from matching.crawl.sweep import laps
from matching.digests import lap_owner
from matching.models import Enrolment, Search, Watched
from matching.search import generations
from protection.jobs import ledger
from protection.jobs.models import Priority

SEARCH_HASHES = "matching.search_hashes"
_WIDTHS = ["", *Sensitivity.values]


@dataclass(frozen=True)
class Reach:
    """How widely a client's face is looked for."""

    references: list[str]
    sensitivity: str

    def exceeds(self, other: "Reach") -> bool:
        is_wider = _WIDTHS.index(self.sensitivity) > _WIDTHS.index(other.sensitivity)
        return bool(self.references) and (is_wider or not set(self.references) <= set(other.references))


def laps_of(case: Case) -> QuerySet[Lap]:
    return Lap.objects.filter(owner=lap_owner(case.pk))


def forget(case: Case) -> None:
    laps_of(case).delete()
    Arrears.objects.filter(owner=lap_owner(case.pk)).delete()


@dataclass(frozen=True)
class _Laps:
    """One case's laps of one kind."""

    case: Case
    search: Search
    seeks: Lap.Seeks

    @property
    def rows(self) -> QuerySet[Lap]:
        return laps_of(self.case).filter(seeks=self.seeks)

    def open(self, *, since: int = 0, new_only: bool = False, crops: bool = False) -> int:
        is_stored = self.seeks == Lap.Seeks.COPIES or settings.LOOKBACK_DAYS > 0
        before = generations.draw_line(self.search)
        lap = Lap(owner=lap_owner(self.case.pk), seeks=self.seeks, since=since, before=before, crops=crops)
        lap.new_only, lap.urgent, lap.looked_up = new_only, self.case.urgent, not is_stored
        laps.start(lap)
        if self.seeks == Lap.Seeks.COPIES:
            ledger.enqueue(SEARCH_HASHES, priority=Priority.URGENT if self.case.urgent else Priority.NORMAL)
        elif self.rows.filter(looked_up=False).exists():
            ledger.enqueue("matching.look_back", case_id=self.case.pk)
        return before

    def begin_gap(self) -> None:
        if not self.rows.filter(before=None).exists():
            # With a lap unfinished, even an old file may be fetched meanwhile and so be passed over.
            new_only, since = not self.rows.exists(), generations.draw_line(self.search)
            Lap.objects.create(
                owner=lap_owner(self.case.pk), seeks=self.seeks, since=since, new_only=new_only
            )

    def fill_gap(self, *, crops: bool = False, stays: bool = False) -> int:
        """With no gap on record, every file is searched."""
        gap = self.rows.filter(before=None).first() or Lap()
        if gap.pk and not stays:
            gap.delete()
        return self.open(since=gap.since, new_only=gap.new_only, crops=crops)

    def rest(self, resting: bool) -> None:
        self.rows.filter(resting=not resting).update(resting=resting)


def with_faces(case: Case, search: Search, enrolment: Enrolment, wanted: Reach) -> None:
    """The caller holds the case and the search, and saves the enrolment."""
    own = _Laps(case, search, Lap.Seeks.FACES)
    before = Reach(enrolment.references, enrolment.sensitivity)
    widest = Reach(enrolment.widest_references, enrolment.widest_sensitivity)
    if not wanted.exceeds(before) and not widest.references:
        widest = before  # as the first release left it
    elif wanted.exceeds(widest):
        own.rows.delete()
        enrolment.generation, widest = own.open(), wanted
    elif wanted.exceeds(before):
        enrolment.generation = own.fill_gap(stays=widest.exceeds(wanted))
    if before.exceeds(wanted) and widest.exceeds(wanted):
        own.begin_gap()
    own.rest(not wanted.references)
    enrolment.references, enrolment.sensitivity = wanted.references, wanted.sensitivity
    enrolment.widest_references, enrolment.widest_sensitivity = widest.references, widest.sensitivity


def with_copies(case: Case, search: Search, enrolment: Enrolment, watching: bool) -> None:
    """The caller holds the case and the search, and saves the enrolment."""
    own, entries = _Laps(case, search, Lap.Seeks.COPIES), case.watched.in_use()
    if not watching:
        if not entries.exists():
            own.rows.delete()
        elif enrolment.watching:
            own.begin_gap()
    else:
        old, new = entries.exclude(generation=None), entries.filter(generation=None)
        if not enrolment.watching and old.exists():
            if own.rows.filter(before=None).exists():
                own.fill_gap(crops=_may_be_cropped(old))
            else:
                old.update(generation=None)
        own.rows.filter(before=None).delete()
        if new.exists():
            added_at = own.open(crops=_may_be_cropped(new))
            new.update(generation=added_at)
            enrolment.generation = enrolment.generation if enrolment.references else added_at
    own.rest(not watching)
    enrolment.watching = watching


def _may_be_cropped(entries: QuerySet[Watched]) -> bool:
    return entries.exclude(keypoints=None).exists()
