"""Which evidence an action on a whole case destroys."""

from django.db.models import Q, QuerySet

from cases.access import Anyone
from cases.consent import consents
from cases.hooks import Loss
from cases.models import Case, ConsentKind
from matching.interface import to_purge
from protection.audit.chain import Actor
from takedowns.evidence import clearing
from takedowns.evidence.captures import Cause
from takedowns.models import Capture


def doomed(case: Case, loss: Loss) -> QuerySet[Capture]:
    """Both the page that warns and the action ask here."""
    if loss == Loss.ERASURE:
        return case.captures.all()
    unsealed = case.captures.filter(Q(finding__stopped=False) | Q(finding=None, stopped=False))
    if loss == Loss.CONSENT_WITHDRAWN or consents.withdrawn_alone(case, ConsentKind.EVIDENCE):
        return unsealed
    return unsealed.filter(finding__retracted_at__isnull=False)


def at_stake(case: Case, loss: Loss) -> int:
    rows = to_purge(case).values("row")
    purged = case.captures.filter(Q(finding__in=rows) | Q(pk__in=rows))
    return doomed(case, loss).count() + (purged.count() if loss == Loss.HOLD_RELEASED else 0)


def consent_withdrawn(case: Case, kind: ConsentKind, actor: Anyone) -> None:
    if kind == ConsentKind.EVIDENCE:
        clearing.destroy(
            case, doomed(case, Loss.CONSENT_WITHDRAWN), cause=Cause.CONSENT_WITHDRAWN, actor=actor
        )


def hold_released(case: Case) -> None:
    clearing.destroy(case, doomed(case, Loss.HOLD_RELEASED), cause=Cause.HOLD_RELEASED, actor=Actor.SYSTEM)
