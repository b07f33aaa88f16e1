"""What staff can change about a case without changing its state."""

from django.db import transaction

from cases import hooks
from cases.access import changed, locked_for
from cases.models import Case, PhotoReason, PhotoState, Threat
from cases.models.contact import SafeContact, WayToReach
from cases.neutral_mail import subscription
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

EDITABLE = ("display_name", "contact", "language", "urgent", "look_alike", "age_in_doubt")
# Anybody may add one of these safeguards, but not take it away.
SAFEGUARDS = ("look_alike", "age_in_doubt")


def _contact(case: Case, reach: WayToReach, text: str) -> str:
    """What is stored stays as it is, in whichever language, unless its meaning changes."""
    wanted = SafeContact.read(text).by(reach)
    return case.contact if wanted == case.safe_contact else wanted.written(case.language)


@transaction.atomic
def edit(case: Case, *, actor: Staff, **values: str | bool) -> Case:
    """With `reach`, `contact` is only the free text. Without it, `contact` replaces the choice too."""
    case = locked_for(case, actor)
    could_contact = case.may_be_contacted
    if reach := values.get("reach"):
        values["contact"] = _contact(
            case, WayToReach(str(reach)), str(values.get("contact", case.contact or ""))
        )
    fields = [name for name in EDITABLE if name in values and values[name] != getattr(case, name)]
    if any(name in fields and getattr(case, name) for name in SAFEGUARDS):
        require_role(actor, Role.SUPERVISOR)
    for name in fields:
        setattr(case, name, values[name])
    case.save(update_fields=fields)
    if "look_alike" in fields:
        if case.look_alike:
            crops = case.photos.filter(from_candidate=True)
            crops.update(state=PhotoState.REJECTED, reason=PhotoReason.LEFT_OUT)
        hooks.search_changed(case)
    if "urgent" in fields:
        if case.urgent:  # which says that there are threats again
            Threat.objects.filter(case=case).update(ended_at=None)
        hooks.urgency_changed(case)
    if not case.may_be_contacted:
        subscription.end(case)
    if fields:
        flags = {name: getattr(case, name) for name in ("urgent", *SAFEGUARDS)}
        if case.may_be_contacted != could_contact:
            flags["may_be_contacted"] = case.may_be_contacted
        changed("case.edited", case, actor, fields=fields, **flags)
    return case


@transaction.atomic
def set_legal_hold(case: Case, held: bool, *, actor: Staff) -> Case:
    """A hold suspends retention and refuses erasure. It never keeps a search running."""
    case = locked_for(case, actor, Role.SUPERVISOR)
    if case.legal_hold != held:
        case.legal_hold = held
        case.save(update_fields=["legal_hold"])
        if not held:
            hooks.hold_released(case)
        changed("case.held" if held else "case.hold_released", case, actor)
    return case
