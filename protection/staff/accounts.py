"""Making accounts."""

from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.refusals import Conflict
from protection.staff.models import Staff
from protection.staff.roles import Role


@transaction.atomic
def create(
    name: str, roles: Iterable[Role], *, actor: Staff | audit.Actor, password: str | None = None
) -> Staff:
    if Staff.objects.filter(username__iexact=name).exists():
        raise Conflict("name_taken", _("An account with this name already exists."))
    staff = Staff(username=name, roles=sorted({str(role) for role in roles}))
    staff.set_password(password)
    staff.save()
    audit.record("staff.created", actor=actor, subject=staff, roles=staff.roles)
    return staff
