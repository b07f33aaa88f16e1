"""What a page says before its action destroys evidence."""

from typing import Any

from cases import hooks
from cases.hooks import Loss
from cases.models import Case, ConsentKind


def at_stake(case: Case, loss: Loss) -> dict[str, Any]:
    """The context of `cases/parts/evidence_loss.html`."""
    return {"destroys_evidence": True, "captures": sum(hooks.evidence_at_stake(case, loss))}


def of_withdrawal(case: Case, kind: ConsentKind) -> dict[str, Any]:
    """It warns even with nothing captured yet, because a check may capture something at any moment."""
    ends = kind == ConsentKind.EVIDENCE and case.consents.filter(kind=kind, ended_at=None).exists()
    return at_stake(case, Loss.CONSENT_WITHDRAWN) if ends else {}
