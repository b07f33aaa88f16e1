"""How much of each source has been searched for a client."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import ceil
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from matching.crawl.models import Lap, Source
from matching.crawl.sources import census
from matching.crawl.sources.census import Counted
from matching.crawl.sources.health import SHUT_OUT
from matching.crawl.sweep import laps
from matching.crawl.sweep.needs import CROP_REST

Health = Source.Health

_UNSEARCHED = frozenset({*SHUT_OUT, Health.ERRORS, Health.NEEDS_BROWSER, Health.EMPTY})


@dataclass(frozen=True)
class Coverage:
    source_id: UUID
    url: str
    state: Source.State
    health: Source.Health
    known: int  # pictures and videos, without those that are gone or do not decode
    searched: int
    searched_at: datetime | None  # the last search, or a later pass that found nothing new
    last_pass_at: datetime | None
    unread_pages: int = 0  # waiting, or closed to us
    searched_in_part: int = 0  # videos
    cut_off: bool = False
    # Analysed before this client was looked for, and the earliest that the sweep can be through with them.
    to_sweep: int = 0
    sweep_ends_at: datetime | None = None
    # Searched, but not yet for crops of the client's watched pictures.
    crops_left: int = 0
    crops_end_at: datetime | None = None
    counted_at: datetime | None = None  # None if it was just now
    # Analysed without the face models, where a face is to be searched for.
    faces_left: int = 0
    # Some of its older pages have not been read for the client's terms.
    terms_left: bool = False

    @property
    def percent(self) -> int:
        return 100 * self.searched // self.known if self.known else 0

    @property
    def complete(self) -> bool:
        is_open = self.last_pass_at is not None and self.health not in _UNSEARCHED
        return is_open and 0 < self.known == self.searched and not self.gaps and not self.crops_left

    @property
    def gaps(self) -> list[str]:
        """What the counts of pictures and videos do not show."""
        gaps = {
            _("Pages not read: %(count)s") % {"count": f"{self.unread_pages:,}"}: self.unread_pages,
            _("Videos searched only in part: %(count)s")
            % {"count": self.searched_in_part}: self.searched_in_part,
            _("Not searched for faces: %(count)s") % {"count": f"{self.faces_left:,}"}: self.faces_left,
            _("Older pages are being read for the terms"): self.terms_left,
            _("Cut off by its page limit"): self.cut_off,
        }
        return [gap for gap, present in gaps.items() if present]


def of_source(source: Source, counted: Counted, own_laps: Sequence[Lap]) -> Coverage:
    counts, left = counted.counts, counted.arrears
    files, crops = (left.files, left.crops) if left else (0, 0)
    latest = datetime.fromisoformat(counts.analysed_at) if counts.analysed_at else None
    at = left.searched_at if left else latest
    # Until the next census, a new lap is taken to need all that it could.
    for lap in counted.unseen:
        if lap.seeks == Lap.Seeks.FACES:
            files = max(files, counts.with_faces)
        elif lap.seeks == Lap.Seeks.SKIPPED_FACES:
            files = max(files, counts.faces_skipped)
        elif lap.seeks == Lap.Seeks.EVERYTHING or not lap.looked_up:
            files = counts.settled
        else:
            files, crops = max(files, counts.unhashed), counts.pictures if lap.crops else crops
    crops = min(crops, counts.settled - files)
    known, searched = counts.searchable + counted.found_since, counts.settled - files
    at = max(filter(None, [at, source.last_pass_at if searched == known else None]), default=None)
    ends_at = crops_end_at = None
    if source.state == Source.State.ACTIVE and source.health not in SHUT_OUT:
        now = timezone.now()
        if to_fetch := files and max(counts.most_to_fetch, files if counted.unseen else 0):
            ends_at = now + timedelta(seconds=to_fetch / source.requests_per_second)
        if crops:
            days = ceil(min(crops, counts.most_crops or crops) / settings.CROP_SWEEP_FILES) - 1
            ripe = max((lap.opened_at + CROP_REST for lap in own_laps if lap.crops), default=now)
            crops_end_at = max(now + timedelta(days=days), min(ripe, at + CROP_REST if at else ripe))
    return Coverage(
        *(source.pk, source.url, Source.State(source.state), Health(source.health)),
        *(known, searched, at if searched else None, source.last_pass_at),
        *(counts.pages_unread, counts.media_partly_searched, source.cut_off),
        to_sweep=files,
        sweep_ends_at=ends_at,
        crops_left=crops,
        crops_end_at=crops_end_at,
        counted_at=counted.at,
        faces_left=counts.faces_skipped,
    )


def _approved() -> list[Source]:
    return list(Source.objects.filter(state__in=(Source.State.ACTIVE, Source.State.PAUSED)).order_by("url"))


def _as_sought(found: Coverage, *, by_face: bool, by_copy: bool) -> Coverage:
    if not by_face:
        return replace(found, faces_left=0)
    if by_copy or not found.faces_left:
        return found
    # Those files were compared with nothing of this client's. Some may be among `to_sweep` as well.
    searched = max(0, found.searched - found.faces_left)
    return replace(found, searched=searched, searched_at=found.searched_at if searched else None)


def coverage_for(owner: str, *, by_face: bool = True, by_copy: bool = False) -> list[Coverage]:
    """For the case that owns these laps, and is to be searched for in these ways."""
    sources, own = _approved(), list(laps.in_force().filter(owner=owner))
    counted = census.latest(sources, owner, own)
    found = (of_source(source, counted[source.pk], own) for source in sources)
    return [_as_sought(each, by_face=by_face, by_copy=by_copy) for each in found]


def coverage(generation: int) -> list[Coverage]:
    """For a client whose references came in at `generation`, with look-back off. It reads every file."""
    sources, own = _approved(), [Lap(seeks=Lap.Seeks.FACES, before=generation)]
    counted = census.now(sources, "", own)
    return [of_source(source, counted[source.pk], own) for source in sources]


def any_is_searched() -> bool:
    return Source.objects.filter(state=Source.State.ACTIVE).exclude(health__in=SHUT_OUT).exists()
