"""What the source pages show."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.hooks import ToDo
from matching.crawl.fetching import problems
from matching.crawl.frontier.scheduling import LONGEST_PENDING_WAIT
from matching.crawl.models import Host, Media, Page, Shape, Skill, Source
from matching.crawl.scope import host_of
from matching.crawl.sources import census, coverage
from matching.crawl.sources.counting import FaultCount
from matching.crawl.sources.health import SHUT_OUT
from matching.crawl.sweep import laps
from protection.staff.models import Staff
from protection.staff.roles import Role

Health = Source.Health


@dataclass(frozen=True)
class ProblemCount:
    explanation: str
    count: int
    example: str


@dataclass(frozen=True)
class SourceReport:
    pages_read: int
    pages_waiting: int
    pages_with_media: int
    media_known: int
    media_waiting: int
    media_searched: int
    media_partly_searched: int
    page_faults: list[ProblemCount]
    media_faults: list[ProblemCount]
    rendered: list[Shape]
    resting_until: datetime | None
    pages_known: int = 0
    is_searching: bool = False  # something is due, and the site lets us in
    # Of a lap that serves every client.
    lap_left: int = 0
    lap_ends_at: datetime | None = None
    counted_at: datetime | None = None  # None if it was just now

    @property
    def is_busy(self) -> bool:
        return bool(self.pages_waiting or self.media_waiting or self.lap_left)


# Of the rows that `listed` gives.
_NEEDS_ATTENTION = Q(state=Source.State.PROPOSED) | (
    Q(state=Source.State.ACTIVE) & (~Q(health__in=(Health.GOOD, Health.UNKNOWN)) | Q(skill_waits=True))
)


def listed(words: str = "", show: str = "") -> QuerySet[Source]:
    """Proposals first, since they wait for somebody."""
    wanting = Q(state=Skill.State.PROPOSED) | Q(state=Skill.State.ACTIVE, needs_repair=True)
    rows = Source.objects.annotate(skill_waits=Exists(Skill.objects.filter(wanting, source=OuterRef("pk"))))
    if words:
        rows = rows.filter(Q(url__icontains=words) | Q(reason__icontains=words))
    if show == "attention":
        rows = rows.filter(_NEEDS_ATTENTION)
    elif show:
        rows = rows.filter(state=show)
    if show == Source.State.PROPOSED:
        return rows.order_by("created_at", "site")
    return rows.alias(proposed=Q(state=Source.State.PROPOSED)).order_by("-proposed", "site", "url")


def counts(words: str = "") -> Counter[str]:
    """How many rows `listed` has for each value of `show`."""
    found: Counter[str] = Counter()
    groups = listed(words).order_by().values_list("state")
    for state, total, wanting in groups.annotate(Count("pk"), wanting=Count("pk", filter=_NEEDS_ATTENTION)):
        found.update({"": total, state: total, "attention": wanting})
    return found


def to_do(staff: Staff) -> list[ToDo]:
    """Proposed sites, skills that wait, and sources that are not being searched."""
    if not staff.has_role(Role.SUPERVISOR):
        return []
    count = listed(show="attention").count()
    return [ToDo(_("Sources that need attention"), count, f"{reverse('crawl:sources')}?show=attention")]


def report(source: Source) -> SourceReport:
    pages, media = Page.objects.filter(source=source), Media.objects.filter(source=source)
    soon = timezone.now() + LONGEST_PENDING_WAIT
    in_hand = media.filter(stage__in=(Media.Stage.FETCH, *Media.WAITING))
    everybodys = list(laps.in_force().filter(owner=""))
    counted = census.latest([source], "", everybodys)[source.pk]
    counts, lap = counted.counts, coverage.of_source(source, counted, everybodys)
    resting = Host.objects.filter(name=host_of(source.url), not_before__gt=soon)
    resting_until = resting.values_list("not_before", flat=True).first()
    is_let_in = source.health not in SHUT_OUT and resting_until is None
    return SourceReport(
        pages_known=counts.pages_known,
        pages_read=counts.pages_read,
        pages_waiting=counts.pages_waiting,
        pages_with_media=counts.pages_with_media,
        media_known=counts.media_known + counted.found_since,
        media_waiting=counts.media_waiting + counted.found_since,
        media_searched=counts.media_searched,
        media_partly_searched=counts.media_partly_searched,
        is_searching=is_let_in and any(rows.filter(due_at__lte=soon).exists() for rows in (pages, in_hand)),
        page_faults=_explained(Page, counts.page_faults),
        media_faults=_explained(Media, counts.media_faults),
        rendered=list(Shape.objects.filter(source=source, renders__gt=0).order_by("-renders")),
        resting_until=resting_until,
        lap_left=lap.to_sweep,
        lap_ends_at=lap.sweep_ends_at,
        counted_at=counted.at,
    )


def _explained(model: type[Page | Media], faults: list[FaultCount]) -> list[ProblemCount]:
    if not faults:
        return []
    examples = dict(model.objects.filter(pk__in=[one for *_, one in faults]).values_list("pk", "url"))
    return [ProblemCount(problems.explain(code), count, examples.get(one, "")) for code, count, one in faults]
