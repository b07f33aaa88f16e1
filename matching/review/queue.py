"""The order of review, and the claim that keeps two people off one candidate."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from cases.hooks import ToDo
from cases.models import Case
from cases.models.case import CaseQuerySet, belongs_to
from matching.models import Candidate, CandidateState, MatchKind
from matching.models.candidates import ON_A_SHEET
from matching.search import calibrations
from protection.staff.models import Staff
from protection.staff.roles import Role

# Long enough to think and to ask a colleague; short enough that a closed tab holds nothing up.
CLAIM_TIME = timedelta(minutes=10)
# Each client on a sheet is one more face to hold in mind.
CASES_A_SHEET = 6


def cases_for(staff: Staff) -> CaseQuerySet:
    working = Case.objects.working()
    return working if staff.has_role(Role.REVIEWER) else working.visible_to(staff)


def _of_cases(cases: CaseQuerySet) -> QuerySet[Candidate]:
    return Candidate.objects.filter(belongs_to(cases)).order_by("-rank")


def _for_the_console(staff: Staff, cases: CaseQuerySet) -> QuerySet[Candidate]:
    """The rest of a post has its own sheet. A term may be a name, so its hits are for the case's staff."""
    rows = _of_cases(cases).exclude(ON_A_SHEET)
    if staff.has_role(Role.REVIEWER):
        wordless = ~Q(kind=MatchKind.TERM) & Q(words=None)
        rows = rows.filter(wordless | Q(belongs_to(Case.objects.visible_to(staff))))
    return rows


def waiting(staff: Staff, state: CandidateState, cases: CaseQuerySet | None = None) -> QuerySet[Candidate]:
    """Likeliest first. What this person was unsure of is for a colleague."""
    cases = cases_for(staff) if cases is None else cases
    rows = _for_the_console(staff, cases).filter(state=state)
    return rows.exclude(decided_by=staff) if state == CandidateState.UNSURE else rows


def count(staff: Staff, *states: CandidateState) -> int:
    most = ToDo.COUNT_UP_TO
    return min(most, sum(waiting(staff, state).order_by()[:most].count() for state in states))


def _free(rows: QuerySet[Candidate], staff: Staff, ended: timedelta = timedelta()) -> QuerySet[Candidate]:
    """With `ended`, a colleague's claim must have been over for that long."""
    over = Q(claimed_until__lte=timezone.now() - ended)
    return rows.filter(Q(claimed_until=None) | over | Q(claimed_by=staff))


def _take(rows: QuerySet[Candidate], wanted: int) -> list[Candidate]:
    return list(rows.defer("frames").select_for_update(skip_locked=True, of=("self",))[:wanted])


def _claim(chosen: list[Candidate], staff: Staff, lasting: timedelta) -> list[Candidate]:
    # A claim reads nothing of a case, so it need not pay for keeping clear of one that is being erased.
    rows, ids = Candidate._base_manager, [candidate.pk for candidate in chosen]
    rows.filter(claimed_by=staff).update(claimed_by=None, claimed_until=None)
    rows.filter(pk__in=ids).update(claimed_by=staff, claimed_until=timezone.now() + lasting)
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
    free = _free(_for_the_console(staff, cases), staff)
    unsure, new = Q(state=CandidateState.UNSURE) & ~Q(decided_by=staff), Q(state=CandidateState.OPEN)
    turns = [Q(pk=first) & (unsure | new)] if first else []
    turns += [Q(case__in=urgent) & state for state in (unsure, new) if urgent]
    chosen: list[Candidate] = []
    for turn in (*turns, unsure, new):
        rows = free.filter(turn).exclude(pk__in=[row.pk for row in chosen]) if chosen else free.filter(turn)
        chosen += _take(rows, wanted - len(chosen))
        if len(chosen) == wanted:
            break
    return _claim(chosen, staff, CLAIM_TIME)


def likely_strangers(staff: Staff) -> QuerySet[Candidate]:
    """What the grid may offer, least likely first. Anything else is looked at singly."""
    # The rank is the score, or more: what the content classifier has raised past this stays out as well.
    close = calibrations.close_from()
    ordinary = cases_for(staff).filter(urgent=False, look_alike=False, age_in_doubt=False)
    rows = waiting(staff, CandidateState.OPEN, ordinary).order_by("rank")
    return rows.filter(kind=MatchKind.FACE, rank__lt=close, score__lt=close, answer=None, words=None)


def to_dismiss(staff: Staff) -> QuerySet[Candidate]:
    """A tile that a colleague has taken into the console meanwhile is theirs to decide."""
    return _free(likely_strangers(staff), staff)


@transaction.atomic
def claim_least_likely(staff: Staff, wanted: int) -> list[Candidate]:
    """For the grid. Its claim ends at once, which keeps other grids off the faces, but nobody's console.

    A face that is being fetched again after this person's Undo keeps its place.
    """
    faces = _free(likely_strangers(staff), staff, CLAIM_TIME).filter(~Q(crop_file="") | Q(claimed_by=staff))
    chosen = _take(faces, wanted)
    case_ids = list(dict.fromkeys(row.case_id for row in chosen))
    if len(case_ids) > CASES_A_SHEET:
        chosen = _take(faces.filter(case__in=case_ids[:CASES_A_SHEET]), wanted)
    return _claim(chosen, staff, timedelta())


def on_sheets(staff: Staff, case_id: UUID | None = None) -> QuerySet[Candidate]:
    """The undecided rest of confirmed pictures' posts, oldest first."""
    cases = cases_for(staff).filter(pk=case_id) if case_id else cases_for(staff)
    return _of_cases(cases).filter(ON_A_SHEET).order_by("found_at")


def count_on_sheets(staff: Staff) -> int:
    return on_sheets(staff).order_by()[: ToDo.COUNT_UP_TO].count()


def to_decide_on_a_sheet(staff: Staff) -> QuerySet[Candidate]:
    return _free(on_sheets(staff), staff)


@transaction.atomic
def claim_sheet(staff: Staff, most: int, case_id: UUID | None = None) -> list[Candidate]:
    """The rest of one post: what this person has in hand, or else an urgent case's, or else the oldest."""
    free = _free(on_sheets(staff, case_id), staff)
    for turn in (Q(claimed_by=staff), Q(case__urgent=True), Q()):
        if (beside := free.filter(turn).values_list("beside", flat=True).first()) is not None:
            return _claim(_take(free.filter(beside=beside), most), staff, CLAIM_TIME)
    return []


def keep(ids: Collection[UUID], staff: Staff, lasting: timedelta = CLAIM_TIME) -> None:
    """Before an Undo, so that what returns to the queue is not given to an idle colleague."""
    rows = _free(Candidate.objects.visible_to(staff).filter(pk__in=ids, decided_by=staff), staff)
    rows.update(claimed_by=staff, claimed_until=timezone.now() + lasting)


def claimed_by_another(candidate: Candidate, staff: Staff) -> bool:
    until = candidate.claimed_until
    return until is not None and until > timezone.now() and candidate.claimed_by_id != staff.pk
