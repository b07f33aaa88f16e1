"""The rows of the list of sources. They are worked out here, since a template is slow at it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from matching.crawl.models import Source
from matching.crawl.sources import health

State, Health = Source.State, Source.Health


@dataclass(frozen=True)
class SourceStatus:
    label: str
    tone: str


@dataclass(frozen=True)
class SourceRow:
    source: Source
    link: str
    name: str
    status: SourceStatus
    next_step: str
    pages: str
    media: str
    # Only of a proposal.
    proposed_on: date | None
    part_of: str


def status_of(source: Source) -> SourceStatus:
    if source.state != State.ACTIVE:
        return SourceStatus(str(State(source.state).label), "info" if source.state == State.PROPOSED else "")
    tones: dict[str, str] = {Health.GOOD: "good", Health.UNKNOWN: ""}
    tone = "bad" if source.health in health.SHUT_OUT else tones.get(source.health, "warn")
    return SourceStatus(str(Health(source.health).label), tone)


def _next_step(source: Source) -> str:
    if source.state != State.ACTIVE:
        return ""
    if getattr(source, "skill_waits", False):
        return _("Check the skill")
    if source.health in (Health.GOOD, Health.UNKNOWN):
        return ""
    if source.health == Health.EMPTY:
        return _("Write a skill")
    if source.health == Health.UNREACHABLE:
        return _("Check the address")
    if source.health in (Health.ROBOTS, Health.BLOCKED, Health.ENTER_SCREEN) or source.cut_off:
        return _("Check the crawl settings")
    return _("See why")


def _parents(site: str) -> list[str]:
    """`b.test` for `a.b.test`, the nearest first."""
    labels = site.split(".")
    return [".".join(labels[start:]) for start in range(1, len(labels) - 1)]


def _decided_parents(sources: Sequence[Source]) -> dict[str, str]:
    """What was decided about a domain is a guide to its subdomains."""
    names = {name for source in sources if source.state == State.PROPOSED for name in _parents(source.site)}
    decided = Source.objects.filter(site__in=names).exclude(state=State.PROPOSED)
    text = _("Part of %(site)s (%(state)s)")
    return {
        site: text % {"site": site, "state": State(state).label}
        for site, state in decided.order_by("-state").values_list("site", "state")
    }


def rows_for(sources: Sequence[Source]) -> list[SourceRow]:
    base, parents = reverse("crawl:sources"), _decided_parents(sources)
    return [
        SourceRow(
            source=source,
            link=f"{base}{source.pk}/",
            name=source.url.partition("://")[2].removesuffix("/"),
            status=status_of(source),
            next_step=_next_step(source),
            pages=f"{source.pages_known:,}",
            media=f"{source.media_found:,}",
            proposed_on=timezone.localdate(source.created_at) if source.state == State.PROPOSED else None,
            part_of=next((parents[name] for name in _parents(source.site) if name in parents), ""),
        )
        for source in sources
    ]
