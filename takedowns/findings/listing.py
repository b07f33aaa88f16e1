"""A case's findings and notices, searched and filtered."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from cases.models import Case
from protection.vault import keys
from takedowns.models import Finding, Notice, State
from takedowns.models.findings import VERIFIED_GONE, FindingQuerySet
from takedowns.notices import bulk_drafting
from takedowns.sites import hosts

SHOWS = {
    "": _("All"),
    "unrequested": _("In no notice yet"),
    **dict(State.choices),
    "stopped": _("Stopped: may show a minor"),
    "retracted": _("Retracted"),
}


@dataclass(frozen=True)
class Site:
    key: str
    name: str
    total: int
    gone: int
    unrequested: int


def findings(
    case: Case, show: str = "", words: str = "", site: str = "", notice: UUID | None = None
) -> QuerySet[Finding] | Sequence[Finding]:
    rows = case.findings.defer("memory").filter(Q(site_key=site) if site else Q())
    rows = rows.filter(items__notice=notice) if notice else rows
    if show == "stopped":
        return rows.filter(stopped=True)
    if show == "retracted":
        rows = rows.filter(retracted_at__isnull=False, stopped=False)
    elif show == "unrequested":
        rows = bulk_drafting.unrequested(rows)
    else:
        rows = rows.standing().filter(Q(state=show) if show else Q())
    if not words:
        return rows
    # Addresses are encrypted, so the database cannot search them.
    wanted = unquote(words).strip().casefold()
    return [row for row in rows if wanted in unquote(" ".join(row.urls)).casefold()]


def notices(case: Case, state: str = "", words: str = "") -> QuerySet[Notice] | Sequence[Notice]:
    rows = case.notices.for_list().filter(Q(state=state) if state else Q())
    if not words:
        return rows
    wanted = words.strip().casefold()
    named = (
        (row, f"{row.reference} {row.host} {row.recipient.name if row.recipient else ''}") for row in rows
    )
    return [row for row, text in named if wanted in text.casefold()]


def site_names(rows: FindingQuerySet) -> dict[str, str]:
    """The name behind each site key, from decrypting one finding of each."""
    samples = dict(rows.order_by().values_list("site_key", "pk"))
    found = list(Finding.objects.filter(pk__in=samples.values()).only("case", "site_key", "page_url"))
    keys.preload(row.case_id for row in found)
    return {row.site_key: hosts.site_of(row.host) for row in found}


def sites(case: Case) -> list[Site]:
    """The sites with most still up come first."""
    rows = case.findings.standing()
    names = site_names(rows)
    counts = (
        rows.order_by().values("site_key").annotate(total=Count("pk"), gone=Count("pk", filter=VERIFIED_GONE))
    )
    waiting = dict(bulk_drafting.unrequested(rows).order_by().values_list("site_key").annotate(Count("pk")))
    found = (
        Site(key, names.get(key, ""), total, gone, waiting.get(key, 0))
        for key, total, gone in counts.values_list("site_key", "total", "gone")
    )
    return sorted(found, key=lambda site: (site.gone - site.total, site.name))
