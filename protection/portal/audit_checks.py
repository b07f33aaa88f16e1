"""What an auditor does to be sure of the log. The portal and the API share this."""

from collections.abc import Sequence

from protection.audit import chain as audit
from protection.audit import checkpoints
from protection.staff import alerts
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role


def raise_alarm() -> None:
    alerts.alert({*Staff.with_role(Role.AUDITOR), *Staff.with_role(Role.ADMIN)}, "audit_broken")


def verify(kept: Sequence[checkpoints.Checkpoint], *, actor: Staff) -> audit.ChainVerdict:
    require_role(actor, Role.AUDITOR)
    verdict = checkpoints.verify_against(kept)
    if verdict.cause:
        raise_alarm()
    fault = verdict.cause.code if verdict.cause else None
    audit.record("audit.verified", actor=actor, entries=verdict.entries, checkpoints=len(kept), fault=fault)
    return verdict


def take_checkpoint(actor: Staff) -> bytes:
    require_role(actor, Role.AUDITOR)
    try:
        signed = checkpoints.make()
    except checkpoints.ChainBroken:
        raise_alarm()
        raise
    audit.record("audit.checkpoint_taken", actor=actor)
    return signed
