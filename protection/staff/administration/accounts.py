"""Making, changing, disabling and resetting accounts."""

import unicodedata
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.core.refusals import Conflict, Refused
from protection.staff import hooks
from protection.staff.administration import promotions
from protection.staff.models import Invitation, Promotion, Staff
from protection.staff.roles import Role, require_role
from protection.staff.signin import factors
from protection.web import live

MAX_NAME_LENGTH = 150
# A member of staff, or the system for a command on the server.
Administrator = Staff | audit.Actor


def normal_name(name: str) -> str:
    """Full-width letters and stray spaces, as a Japanese keyboard types them, make the same name."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def named(name: str) -> Staff:
    staff = Staff.objects.filter(username__iexact=normal_name(name)).first() if name.isprintable() else None
    if staff is None:
        raise Refused("no_such_account", _("There is no account with this name."))
    return staff


def require_admin(actor: Administrator) -> None:
    if isinstance(actor, Staff):
        require_role(actor, Role.ADMIN)


def _checked_roles(roles: Iterable[Role]) -> list[str]:
    if chosen := sorted({str(role) for role in roles}):
        return chosen
    raise Refused("role_missing", _("Choose at least one role."))


def _checked_email(email: str) -> str:
    try:
        if email:
            validate_email(email)
            Staff._meta.get_field("email").run_validators(email)
    except ValidationError:
        raise Refused("bad_email", _("This is not an email address.")) from None
    return email


@transaction.atomic
def create(
    name: str, roles: Iterable[Role], *, actor: Administrator, password: str | None = None, email: str = ""
) -> Staff:
    require_admin(actor)
    name = normal_name(name)
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise Refused("bad_name", _("A name needs 1 to 150 visible characters."))
    taken = Conflict("name_taken", _("An account named “%(name)s” already exists.") % {"name": name})
    if Staff.objects.filter(username__iexact=name).exists():
        raise taken
    staff = Staff(username=name, roles=_checked_roles(roles), email=_checked_email(email))
    staff.set_password(password)
    try:
        staff.save()
    except IntegrityError:
        raise taken from None
    if staff.has_role(Role.SUPERVISOR):
        promotions.announce(staff, Promotion.Cause.SUPERVISOR)
    audit.record("staff.created", actor=actor, subject=staff, roles=staff.roles)
    return staff


def _locked(staff: Staff, actor: Administrator) -> Staff:
    """Locks every account, so that two admins cannot remove each other at the same moment."""
    everyone = {row.pk: row for row in Staff.objects.select_for_update(no_key=True).order_by("pk")}
    require_admin(everyone[actor.pk] if isinstance(actor, Staff) else actor)
    return everyone[staff.pk]


def _keep_an_admin(staff: Staff) -> None:
    """An admin who has not yet set a password does not count: their link may be lost."""
    others = [
        admin for admin in Staff.with_role(Role.ADMIN) if admin != staff and admin.has_usable_password()
    ]
    if staff.has_role(Role.ADMIN) and not others:
        raise Conflict("last_admin", _("This is the only admin who can sign in. Add another admin first."))


def _keep_a_supervisor(staff: Staff) -> None:
    """New intakes, and the cases of anybody who leaves, go to the supervisors."""
    others = [one for one in Staff.with_role(Role.SUPERVISOR) if one != staff]
    if staff.has_role(Role.SUPERVISOR) and not others and any(hooks.needs_supervisor()):
        detail = _(
            "This is the only supervisor, so nobody would take over the cases. Add another supervisor first. "
            "To shut this person out at once, reset their sign-in."
        )
        raise Conflict("last_supervisor", detail)


@transaction.atomic
def change(staff: Staff, roles: Iterable[Role], email: str, *, actor: Administrator) -> None:
    staff, roles_now = _locked(staff, actor), _checked_roles(roles)
    if Role.ADMIN not in roles_now:
        _keep_an_admin(staff)
    if Role.SUPERVISOR not in roles_now:
        _keep_a_supervisor(staff)
    was_supervisor, was_caseworker = staff.has_role(Role.SUPERVISOR), staff.has_role(Role.CASEWORKER)
    before, staff.roles, staff.email = staff.roles, roles_now, _checked_email(email)
    staff.save()
    if staff.has_role(Role.SUPERVISOR) and not was_supervisor:
        promotions.announce(staff, Promotion.Cause.SUPERVISOR)
    if was_caseworker and not staff.has_role(Role.CASEWORKER):
        hooks.account_disabled(staff)
    live.publish("staff")  # each socket checks its roles on any event
    audit.record("staff.changed", actor=actor, subject=staff, roles=staff.roles, before=before)


@transaction.atomic
def change_own_email(staff: Staff, email: str) -> None:
    Staff.objects.filter(pk=staff.pk).update(email=_checked_email(email))
    audit.record("staff.email_changed", actor=staff)


def _end_access(staff: Staff) -> None:
    staff.session_epoch += 1
    staff.save()
    staff.tokens.all().delete()
    Invitation.objects.filter(staff=staff).delete()
    live.publish("staff")  # each socket checks its session on any event


@transaction.atomic
def disable(staff: Staff, *, actor: Administrator) -> None:
    """Ends the account's sessions, tokens and sockets at once, and hands over its cases."""
    staff = _locked(staff, actor)
    if not staff.is_active:
        return
    _keep_an_admin(staff)
    _keep_a_supervisor(staff)
    staff.is_active = False
    _end_access(staff)
    hooks.account_disabled(staff)
    audit.record("staff.disabled", actor=actor, subject=staff)


@transaction.atomic
def enable(staff: Staff, *, actor: Administrator) -> None:
    staff = _locked(staff, actor)
    if staff.is_active:
        return
    staff.is_active = True
    staff.save()
    if staff.has_role(Role.SUPERVISOR):
        promotions.announce(staff, Promotion.Cause.SUPERVISOR)
    audit.record("staff.enabled", actor=actor, subject=staff)


@transaction.atomic
def reset(staff: Staff, *, actor: Administrator) -> None:
    """Removes the password and second factors of somebody who has lost them. Invite them afterwards."""
    staff = _locked(staff, actor)
    if staff == actor:
        raise Conflict("own_account", _("Another admin must reset your own sign-in."))
    if not staff.is_active:
        raise Conflict("disabled", _("This account is disabled. Enable it first."))
    staff.set_unusable_password()
    factors.remove_all(staff)
    _end_access(staff)
    if staff.has_role(Role.CASEWORKER):
        # Whoever holds the new link can open this person's cases, so it must not go unnoticed.
        promotions.announce(staff, Promotion.Cause.RESET)
    audit.record("staff.reset", actor=actor, subject=staff)
