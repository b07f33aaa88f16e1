"""Access that was taken away stays away after a restore.

Each such action notes what is left of the account or case. A restore then removes whatever is not in that
note. The note holds no password or second factor, so one that was replaced is simply gone.
"""

from collections.abc import Callable

from allauth.mfa.models import Authenticator

from cases.models import Case
from cases.team import assignment
from matching.crawl.models import Source
from matching.crawl.sources import approvals
from protection.audit import chain as audit
from protection.audit.models import Entry
from protection.jobs import journal
from protection.jobs.journal import Payload
from protection.operations.models import Webhook
from protection.staff.models import Invitation, Staff, Token
from protection.staff.roles import Role
from protection.staff.signin import factors
from protection.vault import keys
from takedowns.models import Pack

ACCOUNT, CASE, WEBHOOK = "account", "case_access", "webhook_removed"
PACK, SOURCE = "pack_revoked", "source_paused"


def _password(staff: Staff) -> str:
    return keys.lookup_hash("journal-password", staff.password)


def _factor(factor: Authenticator) -> str:
    return f"{factor.type}:{factor.created_at.timestamp():.6f}"


def _note_account(entry: Entry) -> None:
    staff = Staff.objects.get(pk=entry.facts.get("staff") or entry.subject or entry.actor)
    held = Authenticator.objects.filter(user=staff)
    left = {
        "staff": staff.pk,
        "active": staff.is_active,
        "roles": staff.roles,
        "password": _password(staff),
        # With each, which of its recovery codes are used up.
        "factors": {_factor(factor): factor.data.get("used_mask", 0) for factor in held},
        "tokens": list(staff.tokens.values_list("pk", flat=True)),
        "invitations": list(Invitation.objects.filter(staff=staff).values_list("digest", flat=True)),
    }
    journal.note(ACCOUNT, left)


def _narrow_factors(staff: Staff, left: dict[str, int]) -> None:
    had_one = factors.of(staff).exists()
    for factor in Authenticator.objects.filter(user=staff):
        if _factor(factor) not in left:
            factor.delete()
        elif used := left[_factor(factor)]:
            factor.data["used_mask"] |= used
            factor.save()
    if had_one and not factors.of(staff).exists():
        # The password alone would otherwise let anybody set up a second factor of their own.
        staff.set_unusable_password()
        factors.remove_all(staff)


@journal.repeats(ACCOUNT, latest_for="staff")
def _narrow_account(left: Payload) -> None:
    staff = Staff.objects.filter(pk=left["staff"]).first()
    if staff is None:
        return
    had_cases = staff.has_role(Role.CASEWORKER)
    # A supervisor who became a caseworker keeps that part of the role.
    staff.roles = [role for role in left["roles"] if role in staff.roles or staff.has_role(Role(role))]
    staff.is_active = staff.is_active and left["active"]
    if _password(staff) != left["password"]:
        staff.set_unusable_password()
    _narrow_factors(staff, left["factors"])
    staff.save()
    Token.objects.filter(staff=staff).exclude(pk__in=left["tokens"]).delete()
    Invitation.objects.filter(staff=staff).exclude(digest__in=left["invitations"]).delete()
    if had_cases and not staff.has_role(Role.CASEWORKER):
        assignment.hand_to_supervisors(staff)
    audit.record("staff.narrowed", actor=audit.Actor.SYSTEM, subject=staff, roles=staff.roles)


def _note_case(entry: Entry) -> None:
    case = Case.objects.get(pk=str(entry.case_id))
    left = {
        "case": case.pk,
        "receipt": case.receipt_hash,
        "assignees": list(case.assignees.values_list("pk", flat=True)),
        "legal_hold": case.legal_hold,
        "erasure_requested_at": case.erasure_requested_at,
    }
    journal.note(CASE, left)


@journal.repeats(CASE, latest_for="case")
def _narrow_case(left: Payload) -> None:
    case = Case.objects.filter(pk=left["case"]).first()
    if case is None or case.is_erased:
        return
    Case.objects.filter(pk=case.pk).update(
        receipt_hash=left["receipt"],
        legal_hold=case.legal_hold or left["legal_hold"],
        erasure_requested_at=left["erasure_requested_at"],
    )
    case.assignees.set(Staff.objects.filter(pk__in=left["assignees"], is_active=True))
    audit.record("case.access_repeated", actor=audit.Actor.SYSTEM, case_id=case.pk)


def _note_webhook(entry: Entry) -> None:
    journal.note(WEBHOOK, {"webhook": entry.subject})


@journal.repeats(WEBHOOK)
def _remove_webhook(removed: Payload) -> None:
    Webhook.objects.filter(pk=removed["webhook"]).delete()


def _note_pack(entry: Entry) -> None:
    journal.note(PACK, {"pack": entry.subject, "at": entry.at})


@journal.repeats(PACK)
def _revoke_pack(revoked: Payload) -> None:
    Pack.objects.filter(pk=revoked["pack"], approved_by=None).delete()
    Pack.objects.filter(pk=revoked["pack"]).update(expires_at=revoked["at"])


def _note_source(entry: Entry) -> None:
    journal.note(SOURCE, {"source": entry.subject, "paused": entry.action == "source.paused"})


@journal.repeats(SOURCE, latest_for="source")
def _pause_source(left: Payload) -> None:
    if left["paused"] and (
        source := Source.objects.filter(pk=left["source"], state=Source.State.ACTIVE).first()
    ):
        approvals.pause_restored(source)


_ACCOUNT_ACTIONS = (
    *("staff.changed", "staff.disabled", "staff.enabled", "staff.reset", "token.revoked"),
    *("staff.password_set", "staff.password_changed"),
    *("staff.factor_added", "staff.factor_removed", "staff.recovery_code_used"),
)
_CASE_ACTIONS = (
    "case.receipt_issued",
    "case.assigned",
    "case.held",
    "erasure.requested",
    "erasure.taken_back",
)
_NOTES: dict[str, Callable[[Entry], None]] = {
    **dict.fromkeys(_ACCOUNT_ACTIONS, _note_account),
    **dict.fromkeys(_CASE_ACTIONS, _note_case),
    "webhook.removed": _note_webhook,
    "pack.revoked": _note_pack,
    **dict.fromkeys(("source.paused", "source.resumed"), _note_source),
}


def follow_audit(entry: Entry) -> None:
    if note := _NOTES.get(entry.action):
        note(entry)


def locked_out() -> list[str]:
    """The accounts that have neither a password nor a link with which to choose one."""
    uninvited = Staff.objects.filter(is_active=True, invitation=None).order_by("username")
    return [staff.username for staff in uninvited if not staff.has_usable_password()]
