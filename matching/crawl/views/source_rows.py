"""The rows of the list of sources. They are worked out here, since a template is slow at it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from matching.crawl.models import Source
from matching.crawl.sources import health
from protection.web import tags

State, Health = Source.State, Source.Health
# More than fits beside a site's name.
NOTE_LENGTH = 120
# All that a row needs.
FIELDS = (
    "url",
    "site",
    "state",
    "health",
    "reason",
    "approved_by",
    "created_at",
    "last_pass_at",
    "pages_known",
    "media_found",
    "cut_off",
)


@dataclass(frozen=True)
class SourceStatus:
    label: str
    tone: str


class SourceRow(NamedTuple):
    """The template unpacks it, which is much faster than looking up each field."""

    site: str
    name: str
    link: str
    note: str
    tone: str
    status: str
    is_proposed: bool
    # Empty for a site that has never been approved.
    pages: str
    media: str
    when: str  # the last full pass, or the day of the proposal
    next_step: str
    next_link: str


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


def rows_for(sources: Sequence[Source], *, may_approve: bool) -> list[SourceRow]:
    base, add, parents = reverse("crawl:sources"), reverse("crawl:add"), _decided_parents(sources)
    approve = _("Set up and approve") if may_approve else ""
    zone, age = timezone.get_current_timezone(), cache(tags.age)
    statuses = {(one.state, one.health): one for one in sources}
    status_by_kind = {kind: status_of(source) for kind, source in statuses.items()}

    def row(source: Source) -> SourceRow:
        link, status = f"{base}{source.pk}/", status_by_kind[source.state, source.health]
        if is_proposed := source.state == State.PROPOSED:
            note = next((parents[name] for name in _parents(source.site) if name in parents), "")
            step, target = approve, f"{add}?url={quote(source.url, safe='')}"
        else:
            note, step, target = source.reason[:NOTE_LENGTH], _next_step(source), link
        moment = source.created_at if is_proposed else source.last_pass_at
        return SourceRow(
            site=source.site,
            name=source.url.partition("://")[2].removesuffix("/"),
            link=link,
            note=note,
            tone=status.tone,
            status=status.label,
            is_proposed=is_proposed,
            pages=f"{source.pages_known:,}" if source.approved_by else "",
            media=f"{source.media_found:,}" if source.approved_by else "",
            when=age(moment.astimezone(zone).date() if moment else None),
            next_step=step,
            next_link=target,
        )

    return [row(source) for source in sources]
