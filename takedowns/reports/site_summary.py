"""One site, across the cases that a person may see: what is outstanding, and what has worked."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from uuid import UUID

from django.db.models import BooleanField, Count, ExpressionWrapper, Q
from django.http import Http404

from cases.models import Case
from protection.staff.models import Staff
from protection.vault import keys
from takedowns.models import Ask, Holder, NoticeState, Step
from takedowns.models.desk.holders import HolderQuerySet, is_live
from takedowns.models.notices import is_unasked
from takedowns.reports import outcomes
from takedowns.routes import ROUTES
from takedowns.sites import holders


@dataclass(frozen=True)
class SiteTotal:
    key: str
    name: str
    cases: int
    up: int
    total: int


@dataclass(frozen=True)
class CaseOnSite:
    case: Case
    up: int
    unrequested: int
    total: int


def key_for(staff: Staff, site_id: UUID) -> str:
    """A site that only other people's cases know answers as one that does not exist."""
    rows = (
        Holder.objects.visible_to(staff)
        .standing()
        .filter(site_key__range=(site_id.hex, site_id.hex + "f" * 32))
    )
    if (key := rows.values_list("site_key", flat=True).first()) is None:
        raise Http404
    return key


def totals(staff: Staff) -> list[SiteTotal]:
    """Those with most still up come first."""
    groups = Holder.objects.visible_to(staff).standing().values_list("site_key")
    counts = list(
        groups.annotate(
            cases=Count("case", distinct=True), up=Count("pk", filter=is_live()), total=Count("pk")
        )
    )
    names = holders.site_names(row[0] for row in counts)
    found = (SiteTotal(key, names.get(key, ""), *numbers) for key, *numbers in counts)
    return sorted(found, key=lambda site: (-site.up, site.name))


def outstanding(rows: HolderQuerySet) -> list[CaseOnSite]:
    counts = rows.values_list("case").annotate(up=Count("pk", filter=is_live()), total=Count("pk"))
    waiting = dict(rows.filter(is_unasked()).values_list("case").annotate(Count("pk")))
    cases = (
        Case.objects.filter(pk__in=rows.values("case")).only("reference", "display_name", "state").in_bulk()
    )
    keys.preload(cases)
    found = (CaseOnSite(cases[pk], up, waiting.get(pk, 0), total) for pk, up, total in counts)
    return sorted(found, key=lambda each: (-each.up, each.case.reference))


def what_worked(rows: HolderQuerySet) -> list[outcomes.RemovalRate]:
    """By step and route. All that were tried count as asked, and the last before a removal gets it."""
    confirmed = Q(holder__finding__verified_at__isnull=False) | Q(holder__finding__removed_at=None)
    asks = Ask.objects.filter(holder__in=rows, notice__state=NoticeState.SENT, settled=False)
    listed = asks.order_by("holder", "notice__sent_at").values_list(
        "holder",
        "notice__step",
        "notice__route",
        "notice__sent_at",
        "holder__gone_at",
        ExpressionWrapper(confirmed, BooleanField()),
    )
    trials = []
    for _holder, group in groupby(listed, lambda ask: ask[0]):
        tried = [ask for ask in group if not (ask[4] and ask[4] < ask[3])]
        for ask in tried:
            _holder, step, route, sent_at, gone_at, is_confirmed = ask
            has_worked = gone_at and is_confirmed and ask is tried[-1]
            name = f"{Step(step).label} · {ROUTES[route].title}"
            trials.append((name, (gone_at - sent_at) / timedelta(days=1) if has_worked else None))
    return sorted(outcomes.rates(trials), key=lambda rate: (-rate.removed, -rate.asked))
