"""The rest of a confirmed picture's post: asking for it, and taking it back with the confirmation."""

from collections.abc import Sequence

from cases.models import Case
from matching.models import Candidate, Lead, Location, LocationState, MatchKind
from matching.models.candidates import TO_LOOK_AT
from matching.models.leads import LEADS
from matching.review import pictures
from protection.jobs import dispatch
from protection.jobs.models import Priority

# A picture that is on more pages than this is on indexes, for the most part.
MOST_PAGES = 50


def ask_for(candidate: Candidate, confirmed: Sequence[Location]) -> None:
    """Not for what only a post linked to the client, nor for its copies: one mistake would spread."""
    origins = Candidate.objects.filter(pk__in=[candidate.pk, candidate.copy_of])
    if origins.filter(kind=MatchKind.SAME_POST).exists():
        return
    priority = Priority.URGENT if candidate.case.urgent else Priority.NORMAL
    shown = [row for row in confirmed if row.media_url][:MOST_PAGES]
    leads = [Lead(case_id=candidate.case_id, beside=row, priority=priority) for row in shown]
    Lead.objects.bulk_create(leads, ignore_conflicts=True)
    dispatch.wake(LEADS)


def withdraw_unvouched(case: Case, spare: Candidate | None = None) -> None:
    """Deletes the undecided rest of each post whose confirmation has gone. The caller holds the case."""
    confirmed = Location.objects.filter(case=case, state=LocationState.CONFIRMED)
    waiting = case.candidates.filter(kind=MatchKind.SAME_POST, state__in=TO_LOOK_AT).defer("frames")
    orphans = [row for row in waiting.exclude(beside__in=confirmed.values("pk")) if row != spare]
    if case.legal_hold or not orphans:
        return
    pages = set(
        Location.objects.filter(pk__in={row.beside for row in orphans}).values_list("page_hash", flat=True)
    )
    for candidate in orphans:
        pictures.discard(candidate)
        candidate.delete()
    # Another picture of the same post may have been confirmed as well.
    for location in confirmed.filter(page_hash__in=pages).select_related("candidate__case"):
        ask_for(location.candidate, [location])
