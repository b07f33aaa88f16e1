"""The order of review, and the claim that keeps two people off one candidate."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from cases.hooks import ToDo
from cases.models import Case
from matching.models import Candidate, CandidateState, MatchKind
from protection.staff.models import Staff
from protection.staff.roles import Role

# Long enough to think and to ask a colleague; short enough that a closed tab holds nothing up.
CLAIM_TIME = timedelta(minutes=10)


def cases_for(staff: Staff) -> QuerySet[Case]:
    working = Case.objects.working()
    return working if staff.has_role(Role.REVIEWER) else working.visible_to(staff)


def waiting(staff: Staff, state: CandidateState, cases: QuerySet[Case] | None = None) -> QuerySet[Candidate]:
    """Likeliest first. What this person was unsure of is for a colleague."""
    cases = cases_for(staff) if cases is None else cases
    rows = Candidate.objects.filter(Exists(cases.filter(pk=OuterRef("case"))), state=state).order_by("-rank")
    return rows.exclude(decided_by=staff) if state == CandidateState.UNSURE else rows


def count(staff: Staff, *states: CandidateState) -> int:
    most = ToDo.COUNT_UP_TO
    return min(most, sum(waiting(staff, state).order_by()[:most].count() for state in states))


def _free(rows: QuerySet[Candidate], staff: Staff) -> QuerySet[Candidate]:
    return rows.filter(Q(claimed_until=None) | Q(claimed_until__lt=timezone.now()) | Q(claimed_by=staff))


def _take(rows: QuerySet[Candidate], staff: Staff, wanted: int) -> list[Candidate]:
    if wanted <= 0:
        return []
    return list(
        _free(rows, staff).select_related("case").select_for_update(skip_locked=True, of=("self",))[:wanted]
    )


def _claim(chosen: list[Candidate], staff: Staff) -> list[Candidate]:
    ids = [candidate.pk for candidate in chosen]
    Candidate.objects.filter(claimed_by=staff).exclude(pk__in=ids).update(claimed_by=None, claimed_until=None)
    Candidate.objects.filter(pk__in=ids).update(claimed_by=staff, claimed_until=timezone.now() + CLAIM_TIME)
    return chosen


@transaction.atomic
def claim_next(
    staff: Staff, wanted: int, *, case_id: UUID | None = None, first: UUID | None = None
) -> list[Candidate]:
    """Urgent cases come first, then second opinions, then the likeliest.

    `first` is the one that the page has already put on the screen, which must not be swapped for another.
    """
    cases = cases_for(staff).filter(pk=case_id) if case_id else cases_for(staff)
    urgent = list(cases.filter(urgent=True).values_list("pk", flat=True))
    queues = [waiting(staff, state, cases) for state in (CandidateState.UNSURE, CandidateState.OPEN)]
    chosen: list[Candidate] = []
    for narrow in (Q(pk=first), Q(case__in=urgent), Q()):
        for rows in queues:
            others = rows.filter(narrow).exclude(pk__in=[candidate.pk for candidate in chosen])
            chosen += _take(others, staff, wanted - len(chosen))
    return _claim(chosen, staff)


@transaction.atomic
def claim_least_likely(staff: Staff, wanted: int) -> list[Candidate]:
    """For the grid: the faces most likely to be strangers."""
    faces = (
        waiting(staff, CandidateState.OPEN).filter(kind=MatchKind.FACE).exclude(crop_file="").order_by("rank")
    )
    return _claim(_take(faces, staff, wanted), staff)


def claimed_by_another(candidate: Candidate, staff: Staff) -> bool:
    until = candidate.claimed_until
    return until is not None and until > timezone.now() and candidate.claimed_by_id != staff.pk
