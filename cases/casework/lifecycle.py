"""Opening, pausing, ending and reopening a case."""

import uuid
from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import Anyone, changed, locked_for
from cases.casework import client_urls, codes
from cases.consent import consents as consenting
from cases.consent import withdrawals, wordings
from cases.identity import photos
from cases.models import Case, CaseState, Consent, ConsentKind
from cases.models.case import MOVES, ClientChange
from cases.models.consent import Ending
from cases.models.contact import SafeContact, WayToReach
from cases.models.former import awaits_consent
from cases.neutral_mail import subscription
from cases.team import client_changes
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.vault import keys
from protection.vault.erasures import Withdrawal


@transaction.atomic
def register(
    display_name: str,
    *,
    adult: bool,
    consents: Iterable[ConsentKind],
    actor: Staff,
    language: str = "en",
    contact: str = "",
    urgent: bool = False,
    age_in_doubt: bool = False,
    reach: str = "",
) -> Case:
    """Opens a case for a client whom the actor is talking to, so it needs no triage."""
    require_role(actor, Role.CASEWORKER)
    if not adult:
        detail = _("Only adults can be clients. Refer anyone under 18 to a child protection hotline.")
        raise Refused("adults_only", detail)
    if reach:
        contact = SafeContact.read(contact).by(WayToReach(reach)).written(language)
    case_id = uuid.uuid4()
    keys.create(case_id)
    case = Case.objects.create(
        id=case_id,
        reference=codes.new_reference(),
        state=CaseState.OPEN,
        display_name=display_name,
        contact=contact,
        story="",
        language=language,
        urgent=urgent,
        age_in_doubt=age_in_doubt,
    )
    case.assignees.add(actor)
    kinds = sorted(set(consents))
    for kind in kinds:
        consenting.add(case, wordings.current(kind, language), actor)
    changed("case.registered", case, actor, consents=kinds)
    return case


@transaction.atomic
def accept(case: Case, *, actor: Staff) -> Case:
    """Triage: from here on the client's URLs may be fetched."""
    case = locked_for(case, actor)
    if case.state != CaseState.NEW:
        raise case.wrong_state()
    case.move_to(CaseState.OPEN)
    if not case.assignees.exists():
        case.assignees.add(actor)
    client_urls.pass_on_if_clear(case, actor)
    changed("case.accepted", case, actor)
    return case


def halt(case: Case, state: CaseState) -> None:
    """Stops the work on a case that the caller holds."""
    case.move_to(state)
    if state == CaseState.WITHDRAWN:
        consenting.end(case, ConsentKind.values, Ending.WITHDRAWN)
        withdrawals.note(case, withdrawals.WHOLE_CASE)
        subscription.end(case)
    hooks.search_changed(case)
    hooks.work_stopped(case)


@transaction.atomic
def _stop(case: Case, state: CaseState, actor: Anyone) -> Case:
    case = locked_for(case, actor)
    if case.state != state:
        halt(case, state)
        client_changes.announce(case, ClientChange.WORK_STOPPED, actor)
        changed(f"case.{state}", case, actor)
    return case


def pause(case: Case, *, actor: Staff) -> Case:
    return _stop(case, CaseState.PAUSED, actor)


def close(case: Case, *, actor: Staff) -> Case:
    return _stop(case, CaseState.CLOSED, actor)


def withdraw(case: Case, *, actor: Anyone) -> Case:
    """Ends every consent and the authority to act. Reopening does not bring them back."""
    return _stop(case, CaseState.WITHDRAWN, actor)


def withdraw_restored(withdrawal: Withdrawal) -> bool:
    """Repeats a withdrawal that a backup knows nothing of. False if it undoes nothing."""
    revived = Consent.objects.filter(case=withdrawal.case, ended_at=None, given_at__lte=withdrawal.at)
    whole = withdrawal.what == withdrawals.WHOLE_CASE
    row = (revived if whole else revived.filter(kind=withdrawal.what)).first()
    if row and whole:
        withdraw(row.case, actor=Actor.SYSTEM)
    elif row:
        consenting.withdraw(row.case, ConsentKind(row.kind), actor=Actor.SYSTEM)
    return row is not None


def _reopen_for_consent(case: Case, actor: Staff) -> Case:
    """An ended case takes no consent, so an imported one that lacks it comes back paused."""
    if case.state == CaseState.PAUSED:
        detail = _("This case was imported without a current consent. Record the client’s consent first.")
        raise Conflict("consent_needed", detail)
    case.move_to(CaseState.OPEN)
    case.move_to(CaseState.PAUSED)
    changed("case.paused", case, actor)
    return case


@transaction.atomic
def resume(case: Case, *, actor: Staff) -> Case:
    """Takes a paused, closed or withdrawn case back to where it stood."""
    case = locked_for(case, actor)
    if "resume" not in possible_moves(case):
        raise case.wrong_state()
    if case.erasure_requested_at:
        raise Conflict(
            "erasure_requested", _("The client has asked for erasure, and has not taken that back.")
        )
    if awaits_consent(case):
        return _reopen_for_consent(case, actor)
    reached = CaseState.VERIFIED if case.verified_at else CaseState.OPEN
    case.move_to(CaseState.ACTIVE if case.approved_at else reached)
    photos.queue_checks(case)
    hooks.search_changed(case)
    hooks.work_resumed(case)
    changed("case.resumed", case, actor)
    return case


def possible_moves(case: Case) -> list[str]:
    """The names of the functions above that the present state allows."""
    allowed = MOVES[case.state]
    possible = {
        "accept": case.state == CaseState.NEW,
        "resume": CaseState.OPEN in allowed and case.state != CaseState.NEW,
        "pause": CaseState.PAUSED in allowed,
        "close": CaseState.CLOSED in allowed,
        "withdraw": CaseState.WITHDRAWN in allowed,
    }
    return [name for name, is_possible in possible.items() if is_possible]
