"""Changing the organisation's details."""

from django.db import transaction

from protection.audit import chain as audit
from protection.organisation.models import Organisation
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

EDITORS = (Role.ADMIN, Role.SUPERVISOR)
FIELDS = ["name", "email", "phone", "address", "website"]


@transaction.atomic
def update(*, actor: Staff, **details: str) -> Organisation:
    """A detail that is not given stays as it is."""
    require_role(actor, *EDITORS)
    organisation = Organisation.current()
    for name in details.keys() & set(FIELDS):
        # These go into mail headers, where a line break would start another header.
        setattr(organisation, name, " ".join(details[name].splitlines()))
    organisation.save()
    audit.record("organisation.changed", actor=actor, fields=sorted(details))
    return organisation
