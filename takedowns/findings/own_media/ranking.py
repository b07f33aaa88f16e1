"""Which of a case's suggested files are shown, in which order, and which are ticked in advance."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from cases.models import Case
from matching.interface import references_mark
from takedowns.models import Reason, SuggestedMedia
from takedowns.models.desk.suggested_media import Resemblance

# A file on at least so many of a site's known pages, and on this share of them, is part of the site's design.
REPEATED_PAGES = 2
REPEATED_SHARE = 0.5


@dataclass(frozen=True)
class RankedMedia:
    row: SuggestedMedia
    # Why it is not ticked in advance, if it is not: `other_faces`, `not_compared`, `repeats` or `teaser`.
    doubt: str

    @property
    def likely(self) -> bool:
        return not self.doubt


def repetition(rows: QuerySet[SuggestedMedia]) -> Callable[[str, SuggestedMedia], bool]:
    """Tells, by a site's key, whether a file repeats across it. A thread's posts count as one page."""
    pages: dict[tuple[str, str], set[str]] = defaultdict(set)
    for site, page, whole, *keys in rows.values_list(
        "finding__site_key", "finding__page_key", "finding__whole_page_key", "content_key", "media_key"
    ):
        for key in ("", *keys):
            pages[site, key].add(whole or page)

    def repeats(site: str, row: SuggestedMedia) -> bool:
        count = len(pages[site, row.content_key] | pages[site, row.media_key])
        return count >= max(REPEATED_PAGES, REPEATED_SHARE * len(pages[site, ""]))

    return repeats


def undecided() -> QuerySet[SuggestedMedia]:
    return SuggestedMedia.objects.filter(
        chosen=None,
        is_gone=False,
        finding__retracted_at=None,
        finding__stopped=False,
        finding__removed_at=None,
    ).exclude(finding__reason=Reason.PROBABLY_REMOVED)


def _doubt(row: SuggestedMedia, mark: str, *, repeats: bool) -> str:
    if mark and row.compared_with not in (None, mark):
        return "not_compared"
    if mark and row.resemblance == Resemblance.OTHER_FACES:
        return "other_faces"
    if repeats or (row.is_on_home and row.resemblance <= Resemblance.NOT_KNOWN):
        return "repeats"
    return "teaser" if row.is_teaser and row.resemblance <= Resemblance.NOT_KNOWN else ""


def _without_design(ranked: Iterable[RankedMedia], design: set[SuggestedMedia]) -> list[RankedMedia]:
    """What repeats is still offered if it resembles the client, or if its page shows nothing else."""
    listed = list(ranked)
    with_own = {each.row.finding_id for each in listed if each.row not in design}
    return [
        each
        for each in listed
        if each.row not in design
        or each.row.resemblance > Resemblance.NOT_KNOWN
        or (each.row.finding_id not in with_own and not each.row.finding.media_key)
    ]


def ranked(case: Case) -> list[RankedMedia]:
    """The likely ones first, and among those the ones that resemble the client. A page's stay together."""
    rows = (
        undecided()
        .filter(case=case)
        .select_related("finding")
        .defer("memory", "thumbnail", "finding__memory")
    )
    waiting = list(rows.order_by("finding__site_key", "finding__created_at", "finding", "created_at", "pk"))
    if not waiting or not case.is_working:
        return []
    repeats, mark = repetition(case.suggested_media.all()), references_mark(case)
    design = {row for row in waiting if repeats(row.finding.site_key, row)}
    found = _without_design(
        (RankedMedia(row, _doubt(row, mark, repeats=row in design)) for row in waiting), design
    )
    return sorted(found, key=lambda each: (not each.likely, -each.row.resemblance))
