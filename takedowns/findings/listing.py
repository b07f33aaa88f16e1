"""A case's findings and notices, searched and filtered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote
from uuid import UUID

from django.db.models import CharField, Count, Min, Q, QuerySet
from django.db.models.functions import Cast
from django.utils.translation import gettext_lazy as _

from cases.models import Case
from protection.vault import keys
from takedowns.models import Finding, Notice, NoticeFinding, Reason, State
from takedowns.models.findings import VERIFIED_GONE, FindingQuerySet
from takedowns.notices import bulk_drafting
from takedowns.sites import hosts

SHOWS = {
    "": _("All"),
    "unrequested": _("Not yet requested"),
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
    # Seen gone once, and waiting for the second check.
    unverified: int = 0
    back: int = 0
    # A check could not tell, so a person must look.
    unclear: int = 0

    @property
    def up(self) -> int:
        """All that no check has found gone."""
        return self.total - self.gone - self.unverified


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


def notices(
    case: Case, state: str = "", words: str = "", site: str = ""
) -> QuerySet[Notice] | Sequence[Notice]:
    rows = case.notices.for_list().select_related(None).select_related("recipient")  # the case is at hand
    rows = rows.filter(state=state) if state else rows
    if site:
        items = NoticeFinding.objects.filter(finding__case=case, finding__site_key=site)
        rows = rows.filter(pk__in=items.values("notice"))
    if not words:
        return rows
    wanted = words.strip().casefold()
    named = (
        (row, f"{row.reference} {row.host} {row.recipient.name if row.recipient else ''}") for row in rows
    )
    return [row for row, text in named if wanted in text.casefold()]


def _sample() -> Min:
    """The id of any one finding of a group. PostgreSQL has no smallest UUID."""
    return Min(Cast("pk", CharField()))


def samples(ids: Iterable[str]) -> list[Finding]:
    """These findings, with no more than it takes to name their sites."""
    found = list(Finding.objects.filter(pk__in=list(ids)).order_by().only("case", "site_key", "page_url"))
    keys.preload(row.case_id for row in found)
    return found


def _names(ids: Iterable[str]) -> dict[str, str]:
    return {row.site_key: hosts.site_of(row.host) for row in samples(ids)}


def site_names(rows: FindingQuerySet) -> dict[str, str]:
    """The name behind each site key, from decrypting one finding of each."""
    return _names(sample for _key, sample in rows.order_by().values_list("site_key").annotate(id_=_sample()))


def site_totals(case: Case) -> list[tuple[str, str, int]]:
    """Each site's name, key and number of findings, by name."""
    groups = case.findings.standing().order_by().values_list("site_key")
    counts = list(groups.annotate(total=Count("pk"), sample=_sample()))
    names = _names(sample for _key, _total, sample in counts)
    return sorted((names.get(key, ""), key, total) for key, total, _id in counts)


def sites(case: Case) -> list[Site]:
    """The sites with most still up come first."""
    rows = case.findings.standing().order_by()
    unclear = Q(state=State.UNKNOWN, exhausted_at=None, removed_at=None)
    counts = list(
        rows.values_list("site_key").annotate(
            sample=_sample(),
            total=Count("pk"),
            gone=Count("pk", filter=VERIFIED_GONE),
            unverified=Count("pk", filter=Q(state=State.REMOVED, verified_at=None)),
            back=Count("pk", filter=Q(state=State.REAPPEARED)),
            unclear=Count("pk", filter=unclear & ~Q(reason__in=(Reason.UNCHECKED, Reason.BY_HAND))),
        )
    )
    names = _names(row[1] for row in counts)
    waiting = dict(bulk_drafting.unrequested(rows).values_list("site_key").annotate(Count("pk")))
    found = (
        Site(key, names.get(key, ""), total, gone, waiting.get(key, 0), *doubts)
        for key, _id, total, gone, *doubts in counts
    )
    return sorted(found, key=lambda site: (-site.up, site.name))
