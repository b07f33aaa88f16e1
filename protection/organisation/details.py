"""Changing the organisation's details."""

from django.core.cache import caches
from django.db import transaction

from protection.audit import chain as audit
from protection.organisation.models import Organisation
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

EDITORS = (Role.ADMIN, Role.SUPERVISOR)
FIELDS = ["name", "email", "phone", "address", "website"]
# Every staff page shows the name. Another web process shows the old one for at most this long.
NAME_KEPT_SECONDS = 30
_NAME = "organisation.name"


def name() -> str:
    return str(caches["local"].get_or_set(_NAME, lambda: Organisation.current().name, NAME_KEPT_SECONDS))


@transaction.atomic
def update(*, actor: Staff, **details: str) -> Organisation:
    """A detail that is not given stays as it is."""
    require_role(actor, *EDITORS)
    organisation = Organisation.current()
    for field in details.keys() & set(FIELDS):
        # These go into mail headers, where a line break would start another header.
        setattr(organisation, field, " ".join(details[field].splitlines()))
    organisation.save()
    caches["local"].delete(_NAME)
    audit.record("organisation.changed", actor=actor, fields=sorted(details))
    return organisation
