"""A case's findings and notices, searched and filtered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote
from uuid import UUID

from django.db.models import CharField, Count, F, Min, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.models import Case
from protection.vault import keys
from takedowns.checks import schedule
from takedowns.models import Ask, Finding, Notice, Reason, State
from takedowns.models.desk.holders import is_live
from takedowns.models.findings import PROBABLY_REMOVED, FindingQuerySet
from takedowns.models.notices import SEARCH_ENGINES, is_awaited, is_unasked
from takedowns.notices import bulk_drafting
from takedowns.sites import holders, hosts

SHOWS = {
    "": _("All"),
    "unrequested": _("Not yet requested"),
    **dict(State.choices),
    "probably_removed": _("Probably removed"),
    "details": _("Shows personal details"),
    "on_google": _("Still in Google"),
    "off_google": _("Gone from Google"),
    "on_bing": _("Still in Bing"),
    "off_bing": _("Gone from Bing"),
    "stopped": _("Stopped: may show a minor"),
    "retracted": _("Retracted"),
}
_FILTERS = {
    "": Q(),
    "probably_removed": PROBABLY_REMOVED,
    "details": Q(shows_details=True),
    **{f"off_{engine}": Q(**{f"{engine}_delisted_at__isnull": False}) for engine in SEARCH_ENGINES},
    **{
        f"on_{engine}": Q(**{f"{engine}_delisted_at": None}) & ~Q(state=State.REMOVED)
        for engine in SEARCH_ENGINES
    },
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
    # The pages that its removal would clear.
    pages: int = 0
    # Its pages that hold the client's personal details.
    details: int = 0

    @property
    def up(self) -> int:
        """All that no check has found gone."""
        return self.total - self.gone - self.unverified


def findings(
    case: Case, show: str = "", words: str = "", site: str = "", notice: UUID | None = None
) -> QuerySet[Finding] | Sequence[Finding]:
    rows = case.findings.defer("memory").filter(Q(holders__site_key=site) if site else Q())
    rows = rows.order_by("-shows_details", "created_at", "id")
    rows = rows.filter(items__notice=notice) if notice else rows
    if show == "stopped":
        return rows.filter(stopped=True)
    if show == "retracted":
        rows = rows.filter(retracted_at__isnull=False, stopped=False)
    elif show == "unrequested":
        rows = bulk_drafting.unrequested(rows)
    else:
        rows = rows.standing().filter(_FILTERS.get(show, Q(state=show)))
    if not words:
        return rows
    # Addresses are encrypted, so the database cannot search them.
    wanted = unquote(words).strip().casefold()
    return [row for row in rows if wanted in unquote(" ".join(row.urls)).casefold()]


def notices(
    case: Case, state: str = "", words: str = "", site: str = ""
) -> QuerySet[Notice] | Sequence[Notice]:
    rows = case.notices.for_list().select_related(None).select_related("recipient")  # the case is at hand
    rows = rows.annotate(is_awaited=is_awaited())
    rows = rows.filter(state=state) if state else rows
    if site:
        asks = Ask.objects.filter(holder__case=case, holder__site_key=site)
        rows = rows.filter(pk__in=asks.values("notice"))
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


def site_names(rows: FindingQuerySet) -> dict[str, str]:
    """The name behind each site key, from decrypting one finding of each."""
    ids = (sample for _key, sample in rows.order_by().values_list("site_key").annotate(id_=_sample()))
    return {row.site_key: hosts.site_of(row.host) for row in samples(ids)}


def site_totals(case: Case) -> list[tuple[str, str, int]]:
    """Each site's name, key and number of findings, by name."""
    counts = dict(case.holders.standing().values_list("site_key").annotate(Count("pk")))
    names = holders.site_names(counts)
    return sorted((names.get(key, ""), key, total) for key, total in counts.items())


def unclear(path: str = "") -> Q:
    """Of a finding, or of the one that `path` leads to: a check could not tell, so a person must look."""

    def has(**facts: object) -> Q:
        return Q(**{path + name: value for name, value in facts.items()})

    reasons = set(Reason.values) - {Reason.UNCHECKED, Reason.BY_HAND, Reason.PROBABLY_REMOVED}
    is_page_up = has(reason=Reason.NO_HASH, last_seen_at=F(f"{path}checked_at"))
    # After a removal that no second check has confirmed, no notice is pursued, so it cannot be left for long.
    is_unconfirmed = has(removed_at__lte=timezone.now() - 2 * schedule.SECOND_CHECK_AFTER)
    is_doubted = has(reason__in=sorted(reasons), removed_at=None) & ~is_page_up
    return has(state=State.UNKNOWN, exhausted_at=None) & (is_doubted | is_unconfirmed)


def sites(case: Case) -> list[Site]:
    """Each site that holds a page, a player or a file. Those whose removal clears most pages come first."""
    rows, live = case.holders.standing(), is_live()
    # Its part was seen to be gone at two checks, although another site still has the item.
    is_done = Q(gone_at__lte=F("finding__checked_at") - schedule.SECOND_CHECK_AFTER, finding__removed_at=None)
    gone = is_done | Q(finding__state=State.REMOVED, finding__verified_at__isnull=False)
    counts = list(
        rows.values_list("site_key").annotate(
            total=Count("pk"),
            gone=Count("pk", filter=gone),
            live=Count("pk", filter=live),
            back=Count("pk", filter=live & Q(came_back_at__isnull=False)),
            unclear=Count("pk", filter=unclear("finding__")),
            pages=Count("finding__page_key", filter=live, distinct=True),
            details=Count(
                "pk", filter=live & Q(finding__shows_details=True, site_key=F("finding__site_key"))
            ),
        )
    )
    names = holders.site_names(row[0] for row in counts)
    waiting = dict(rows.filter(is_unasked()).values_list("site_key").annotate(Count("pk")))
    found = (
        Site(key, names.get(key, ""), total, gone, waiting.get(key, 0), total - gone - up, *rest)
        for key, total, gone, up, *rest in counts
    )
    return sorted(found, key=lambda site: (not site.details, -site.pages, -site.up, site.name))
