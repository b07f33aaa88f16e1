"""What each role is, and the check that domain functions make."""

from typing import Protocol

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.core.refusals import Forbidden


class Role(models.TextChoices):
    CASEWORKER = "caseworker", gettext_lazy("Caseworker")
    REVIEWER = "reviewer", gettext_lazy("Reviewer")
    SUPERVISOR = "supervisor", gettext_lazy("Supervisor")
    AUDITOR = "auditor", gettext_lazy("Auditor")
    ADMIN = "admin", gettext_lazy("Admin")


ANY_ROLE = tuple(Role)


class HasRoles(Protocol):
    def has_role(self, *roles: Role) -> bool: ...


def require_role(actor: HasRoles, *roles: Role) -> None:
    """Any one of the roles is enough."""
    if not actor.has_role(*roles):
        names = " / ".join(str(role.label) for role in roles)
        raise Forbidden("role_needed", _("This needs the role: %(roles)s.") % {"roles": names})
