"""One decision on many candidates, and undoing it by the rules of a single one."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from cases.models import Case
from matching import hooks
from matching.models import Candidate, CandidateState, Decision
from matching.review import decisions
from protection.core.refusals import Refused
from protection.staff.models import Staff

# For each candidate, when the decision that was on the screen was made.
Made = Mapping[UUID, datetime]


@dataclass(frozen=True)
class UndoLoss:
    """What undoing takes from one case."""

    case: Case
    findings: int
    captures: int


@dataclass(frozen=True)
class Undone:
    count: int
    # Why the others stand, each reason once.
    refusals: list[str]


@transaction.atomic
def decide(rows: QuerySet[Candidate], decision: Decision, *, actor: Staff) -> Made:
    """`rows` is read again under the locks, so it passes over any that has ceased to belong to it."""
    decisions.lock_cases(rows.values_list("case", flat=True))
    decided = [decisions.decide(row, decision, actor=actor) for row in rows.select_related("case")]
    return {row.pk: row.decided_at for row in decided if row.decided_at}


def still_standing(made: Made, staff: Staff) -> list[Candidate]:
    rows = Candidate.objects.visible_to(staff).filter(pk__in=made).exclude(state=CandidateState.MINOR)
    return [row for row in rows.select_related("case") if row.decided_at == made[row.pk]]


def evidence_at_stake(candidates: Collection[Candidate]) -> list[UndoLoss]:
    """Empty if undoing the latest decision on all of these destroys no evidence."""
    opened: dict[Case, set[tuple[str, str]]] = defaultdict(set)
    for candidate in candidates:
        opened[candidate.case].update(decisions.confirmed_last(candidate, along_with=candidates))
    losses = (
        UndoLoss(case, len(places), sum(hooks.evidence_of_places(case, list(places))))
        for case, places in opened.items()
        if places
    )
    return [loss for loss in losses if loss.captures]


@transaction.atomic
def undo(made: Made, *, actor: Staff) -> Undone:
    """One that may not be undone, as when a colleague has stopped it since, does not hold the others up."""
    rows = list(Candidate.objects.visible_to(actor).filter(pk__in=made).select_related("case"))
    decisions.lock_cases(row.case_id for row in rows)
    refusals = []
    for row in rows:
        try:
            decisions.undo(row, actor=actor, decided_at=made[row.pk])
        except Refused as refusal:
            refusals.append(str(refusal.detail))
    return Undone(len(rows) - len(refusals), list(dict.fromkeys(refusals)))
