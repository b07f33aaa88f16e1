"""How much of each source has been searched for a client."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Max, Q

from matching.crawl.models import Media, Source


@dataclass(frozen=True)
class Coverage:
    source_id: UUID
    url: str
    state: Source.State
    health: Source.Health
    known: int  # pictures and videos that can be searched
    searched: int
    searched_at: datetime | None  # when the last of them was
    last_pass_at: datetime | None

    @property
    def percent(self) -> int:
        return 100 * self.searched // self.known if self.known else 0

    @property
    def complete(self) -> bool:
        return self.last_pass_at is not None and self.searched == self.known


def coverage(generation: int) -> list[Coverage]:
    """For a client whose references came in at `generation`. Media with no face needs no second look."""
    searched = Q(generation__gte=generation) | Q(stage=Media.Stage.ANALYSED, faces=0)
    counted = Media.objects.exclude(stage=Media.Stage.FAILED).values_list("source")
    totals = {
        source: rest
        for source, *rest in counted.annotate(
            known=Count("stage"), done=Count("stage", filter=searched), at=Max("analysed_at", filter=searched)
        )
    }
    rows = []
    for source in Source.objects.filter(state__in=(Source.State.ACTIVE, Source.State.PAUSED)).order_by("url"):
        known, done, at = totals.get(source.pk, (0, 0, None))
        state, health = Source.State(source.state), Source.Health(source.health)
        rows.append(Coverage(source.pk, source.url, state, health, known, done, at, source.last_pass_at))
    return rows
