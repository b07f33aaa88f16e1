"""What the source pages show."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.hooks import ToDo
from matching.crawl.fetching import problems
from matching.crawl.frontier.scheduling import LONGEST_PENDING_WAIT
from matching.crawl.models import Host, Media, Page, Shape, Skill, Source
from matching.crawl.scope import host_of
from matching.crawl.sources.health import SHUT_OUT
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

    @property
    def is_busy(self) -> bool:
        return bool(self.pages_waiting or self.media_waiting)


def listed(words: str = "", show: str = "") -> QuerySet[Source]:
    """Proposals first, since they wait for somebody."""
    wanting = Q(state=Skill.State.PROPOSED) | Q(state=Skill.State.ACTIVE, needs_repair=True)
    rows = Source.objects.annotate(skill_waits=Exists(Skill.objects.filter(wanting, source=OuterRef("pk"))))
    if words:
        rows = rows.filter(Q(url__icontains=words) | Q(reason__icontains=words))
    if show == "attention":
        ailing = ~Q(health__in=(Health.GOOD, Health.UNKNOWN)) | Q(skill_waits=True)
        rows = rows.filter(Q(state=Source.State.PROPOSED) | (Q(state=Source.State.ACTIVE) & ailing))
    elif show:
        rows = rows.filter(state=show)
    return rows.alias(proposed=Q(state=Source.State.PROPOSED)).order_by("-proposed", "site", "url")


def to_do(staff: Staff) -> list[ToDo]:
    """Proposed sites, skills that wait, and sources that are not being searched."""
    if not staff.has_role(Role.SUPERVISOR):
        return []
    count = listed(show="attention").count()
    return [ToDo(_("Sources that need attention"), count, f"{reverse('crawl:sources')}?show=attention")]


def report(source: Source) -> SourceReport:
    pages, media = Page.objects.filter(source=source), Media.objects.filter(source=source)
    is_page = Q(role__in=(Page.Role.PAGE, *Page.SHOWN_IN_OTHERS))
    soon = timezone.now() + LONGEST_PENDING_WAIT
    has_work = pages.filter(due_at__lte=soon).exists() or media.filter(due_at__lte=soon).exists()
    page_counts = pages.aggregate(
        pages_known=Count("pk", filter=is_page),
        pages_read=Count("fetched_at", filter=is_page & Q(problem="")),
        pages_waiting=Count("due_at"),
        pages_with_media=Count("pk", filter=Q(has_content=True)),
    )
    media_counts = media.aggregate(
        media_known=Count("pk"),
        media_waiting=Count("due_at"),
        media_searched=Count("pk", filter=Q(stage=Media.Stage.ANALYSED)),
        media_partly_searched=Count("pk", filter=Q(partly_searched=True)),
    )
    resting = Host.objects.filter(
        name=host_of(source.url), not_before__gt=timezone.now() + LONGEST_PENDING_WAIT
    )
    return SourceReport(
        **page_counts,
        **media_counts,
        is_searching=has_work and source.health not in SHUT_OUT and not resting.exists(),
        page_faults=_faults(pages),
        media_faults=_faults(media),
        rendered=list(Shape.objects.filter(source=source, renders__gt=0).order_by("-renders")),
        resting_until=resting.values_list("not_before", flat=True).first(),
    )


def _faults(rows: QuerySet[Page] | QuerySet[Media]) -> list[ProblemCount]:
    groups = rows.exclude(problem="").values_list("problem").annotate(n=Count("pk"), example=Min("url"))
    return [
        ProblemCount(problems.explain(code), count, example) for code, count, example in groups.order_by("-n")
    ]
