"""Deciding on many proposed sites at once. Each goes through the same approval as a single one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _

from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.models import Source
from matching.crawl.sources import approvals
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role


@dataclass(frozen=True)
class ProposalsDecided:
    done: list[str]
    refused: dict[str, str]  # a site, and why


def approve(sites: Iterable[str], reason: str, *, actor: Staff) -> ProposalsDecided:
    require_role(actor, Role.SUPERVISOR)
    approvals.require_reason(reason)
    return _each(sites, lambda source: approvals.add(source.url, reason, actor=actor))


def decline(sites: Iterable[str], *, actor: Staff) -> ProposalsDecided:
    require_role(actor, Role.SUPERVISOR)
    return _each(sites, partial(approvals.decline, actor=actor))


def _each(sites: Iterable[str], decide: Callable[[Source], object]) -> ProposalsDecided:
    """Each site has a transaction of its own, so that one refusal holds up no other."""
    decided = ProposalsDecided([], {})
    for site in dict.fromkeys(sites):
        try:
            with frontier_lock():
                decide(_still_proposed(site))
            decided.done.append(site)
        except Refused as refusal:
            decided.refused[site] = refusal.detail
    return decided


def _still_proposed(site: str) -> Source:
    """Found by name, because approving another address on a site deletes its proposal."""
    known = {source.state: source for source in Source.objects.filter(site=site)}
    if proposed := known.get(Source.State.PROPOSED):
        return proposed
    if approved := known.get(Source.State.ACTIVE) or known.get(Source.State.PAUSED):
        raise Conflict("wrong_state", _("Already approved by %(name)s.") % {"name": approved.approved_by})
    raise Conflict(
        "wrong_state", _("Already declined.") if known else _("This site is not awaiting approval.")
    )
