"""How much of each source has been searched for a client."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Max, Q
from django.utils.translation import gettext as _

from matching.crawl.fetching.problems import worth_another_try
from matching.crawl.models import Media, Page, Source
from matching.crawl.models.frontier import UNREAD
from matching.crawl.sources.health import SHUT_OUT

Health = Source.Health

# Files that were not fetched for one of these reasons may still be online, unsearched.
_KEPT_OUT = Q(problem__in=("http_401", "http_403", "http_451", "encrypted_stream", "too_large"))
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

    @property
    def percent(self) -> int:
        return 100 * self.searched // self.known if self.known else 0

    @property
    def complete(self) -> bool:
        is_open = self.last_pass_at is not None and self.health not in _UNSEARCHED
        return is_open and 0 < self.known == self.searched and not self.gaps

    @property
    def gaps(self) -> list[str]:
        """What the counts of pictures and videos do not show."""
        gaps = {
            _("Pages not read: %(count)s") % {"count": f"{self.unread_pages:,}"}: self.unread_pages,
            _("Videos searched only in part: %(count)s")
            % {"count": self.searched_in_part}: self.searched_in_part,
            _("Cut off by its page limit"): self.cut_off,
        }
        return [gap for gap, present in gaps.items() if present]


def coverage(generation: int) -> list[Coverage]:
    """For a client whose references came in at `generation`. Media with no face needs no second look."""
    searched = Q(generation__gte=generation) | Q(stage=Media.Stage.ANALYSED, faces=0)
    live = Media.objects.exclude(stage=Media.Stage.FAILED)
    # Only failed rows are read for their reason; the rest is counted from the index.
    missed = Media.objects.filter(
        _KEPT_OUT | worth_another_try(by_hand=False),
        source__in=Source.objects.all(),
        stage=Media.Stage.FAILED,
    )
    counts = {
        "known": Count("stage"),
        "done": Count("stage", filter=searched),
        "at": Max("analysed_at", filter=searched),
    }
    totals = defaultdict(list)
    for media in (live, missed):
        for row in media.values("source").annotate(**counts):
            totals[row["source"]].append(row)
    unread = dict(Page.objects.filter(UNREAD).values_list("source").annotate(Count("source")))
    in_part = dict(Media.objects.filter(partly_searched=True).values_list("source").annotate(Count("source")))
    rows = []
    for source in Source.objects.filter(state__in=(Source.State.ACTIVE, Source.State.PAUSED)).order_by("url"):
        parts = totals[source.pk]
        known, done = (sum(part[name] for part in parts) for name in ("known", "done"))
        moments = [part["at"] for part in parts] + [source.last_pass_at if done == known else None]
        at = max(filter(None, moments), default=None)
        state, health = Source.State(source.state), Health(source.health)
        gaps = unread.get(source.pk, 0), in_part.get(source.pk, 0), source.cut_off
        rows.append(
            Coverage(source.pk, source.url, state, health, known, done, at, source.last_pass_at, *gaps)
        )
    return rows


def any_is_searched() -> bool:
    return Source.objects.filter(state=Source.State.ACTIVE).exclude(health__in=SHUT_OUT).exists()
