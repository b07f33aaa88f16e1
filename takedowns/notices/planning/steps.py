"""Whom each step is addressed to, and how its holders are grouped into drafts."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeVar

from cases.models import Case
from takedowns.models import EventKind, Finding, Holder, Notice, NoticeState, Recipient, RecipientKind, Step
from takedowns.models.memory import Memory
from takedowns.models.notices import ROUND_OF, ROUNDS
from takedowns.notices import completeness, drafts, suggestions
from takedowns.notices.drafts import Choices
from takedowns.sites import cdns, holders, hosts, profiles
from takedowns.sites.directory import Directory

T = TypeVar("T")
# More than this in one letter is not read.
FINDINGS_A_NOTICE = 250


@dataclass
class PlannedNotice:
    step: Step
    host: str
    recipient: Recipient | None
    # Empty for the one that the recipient suggests.
    route: str = ""
    holders: list[Holder] = field(default_factory=list)


def in_parts(
    rows: Iterable[T], addresses: Callable[[T], Iterable[str]], limit: int | None, most: int
) -> list[list[T]]:
    """Each part has at most `most` rows and, unless one row alone has more, `limit` addresses."""
    parts: list[list[T]] = []
    listed: set[str] = set()
    for row in rows:
        own = set(addresses(row)) if limit else set()
        if not parts or len(parts[-1]) >= most or (limit and len(listed | own) > limit):
            parts.append([])
            listed = set()
        parts[-1].append(row)
        listed |= own
    return parts


def parts_for(notice: Notice, rows: Iterable[Holder]) -> list[list[Holder]]:
    """As many as fit into one such notice."""

    def addresses(row: Holder) -> list[str]:
        return holders.urls_for(row.finding, () if notice.is_last_step else [row.site_key])

    return in_parts(rows, addresses, notice.form_limit, FINDINGS_A_NOTICE)


def findings_of(rows: Iterable[Holder]) -> list[Finding]:
    return list(dict.fromkeys(row.finding for row in rows))


class Planner:
    """It reads the directory once. Holders come with their findings, and `earlier` is the notice before."""

    def __init__(self) -> None:
        self._known = Directory()
        self._skipped = cache(lambda site_key: profiles.of(site_key).skipped_steps)
        self._reminder = cache(lambda earlier: _reminder_of(earlier, self._known))

    def plan(
        self, rows: Sequence[Holder], earlier: Notice | None = None, *, first: bool = False
    ) -> list[PlannedNotice]:
        """For each holder, the next round that has anybody to write to. With `first`, they start afresh."""
        plans: dict[Hashable, PlannedNotice] = {}
        for row in rows:
            start = 0 if first or earlier is None else ROUND_OF[earlier.step] + 1
            for steps in ROUNDS[start:]:
                wanted = [step for step in steps if step not in self._skipped(row.site_key)]
                found = {
                    key: plan for step in wanted for key, plan in self._addressees(step, row, earlier, first)
                }
                for key, plan in found.items():
                    plans.setdefault(key, plan).holders.append(row)
                if found:
                    break
        return list(plans.values())

    def _addressees(
        self, step: Step, row: Holder, earlier: Notice | None, first: bool
    ) -> Iterator[tuple[Hashable, PlannedNotice]]:
        names = holders.hosts_of(row) or [row.finding.host]
        if step == Step.REMINDER:
            if earlier and not first and (reminder := self._reminder(earlier)):
                yield step, replace(reminder, holders=[])
        elif step == Step.CDN:
            yield from self._cdns(row, names)
        elif step != Step.REGISTRAR or not hosts.is_address(names[0]):
            known = {self._known.for_host(name, RecipientKind(step.value)): name for name in reversed(names)}
            if len(known) > 1:
                known.pop(None, None)
            for recipient, name in known.items():
                yield self._to(step, row, name, recipient, earlier if first else None)

    def _to(
        self, step: Step, row: Holder, host: str, recipient: Recipient | None, before: Notice | None
    ) -> tuple[Hashable, PlannedNotice]:
        """`before` is the first request of the time before it came back."""
        route = ""
        if before and step == Step.SITE and recipient in (None, before.recipient):
            recipient, route = before.recipient, before.route if completeness.may_name(before) else ""
        # An operator gets one letter for all its domains, and a hotline one for all sites.
        is_shared = step in ROUNDS[-1] or (recipient is not None and step == Step.SITE)
        return (step, recipient, "" if is_shared else row.site_key), PlannedNotice(
            step, host, recipient, route
        )

    def _cdns(self, row: Holder, names: Sequence[str]) -> Iterator[tuple[Hashable, PlannedNotice]]:
        """Cloudflare's form takes one host name."""
        seen = Memory.load(row.finding.memory).cdns
        for name in names:
            recipient = self._known.for_host(name, RecipientKind.CDN)
            if recipient or seen.get(name):
                route = "cloudflare" if not recipient and seen.get(name) == cdns.CLOUDFLARE else ""
                yield (Step.CDN, name), PlannedNotice(Step.CDN, name, recipient, route)


def _reminder_of(earlier: Notice, known: Directory) -> PlannedNotice | None:
    refused = earlier.events.filter(kind__in=(EventKind.REFUSAL, EventKind.COUNTER_NOTICE))
    if earlier.state != NoticeState.SENT or refused.exists():
        return None
    recipient = earlier.recipient or known.for_host(earlier.host)
    if recipient and recipient.is_out_of_reach:
        return None
    route = earlier.route if completeness.may_name(earlier) else "general"
    return PlannedNotice(Step.REMINDER, earlier.host, recipient, route)


def _draft_to_join(case: Case, plan: PlannedNotice) -> Notice | None:
    """What comes back one by one, and the last stage of each site, gather in a draft that is waiting."""
    waiting = case.notices.filter(state=NoticeState.DRAFT, step=plan.step, recipient=plan.recipient)
    if plan.step == Step.SITE and all(row.came_back_at for row in plan.holders):
        same_site = waiting.filter(asks__holder__site_key=plan.holders[0].site_key)
        waiting = same_site.exclude(asks__holder__came_back_at=None).distinct()
    elif plan.step not in ROUNDS[-1]:
        return None
    for notice in waiting.order_by("-created_at")[:1]:
        if not notice.form_limit and notice.items.count() + len(plan.holders) <= FINDINGS_A_NOTICE:
            return notice
    return None


def carry_out(case: Case, plan: PlannedNotice, follows: Notice | None = None) -> list[Notice]:
    """For a case that the caller holds."""
    if joined := _draft_to_join(case, plan):
        drafts.add(joined, findings_of(plan.holders), plan.holders)
        if hosts.site_of(joined.host) != hosts.site_of(plan.host):
            joined.host = ""
            joined.save(update_fields=["host"])
        return [joined]
    choices = Choices(
        plan.route or suggestions.route(case, plan.recipient, plan.host), recipient=plan.recipient
    )
    return [
        drafts.create(
            case, findings_of(part), choices, host=plan.host, step=plan.step, follows=follows, asked=part
        )
        for part in parts_for(
            Notice(route=choices.route, recipient=plan.recipient, step=plan.step), plan.holders
        )
    ]
