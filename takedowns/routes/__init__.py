"""The ways to ask for removal: what each requires, who signs it, its clock and its wording."""

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from takedowns.routes.catalogue import ROUTES
from takedowns.routes.route import Part, PartKind, Route

__all__ = ["ROUTES", "Part", "PartKind", "Route", "get"]


def get(route_id: str) -> Route:
    if route_id not in ROUTES:
        detail = _("There is no such route. The routes are: %(routes)s.") % {"routes": ", ".join(ROUTES)}
        raise Refused("unknown_route", detail)
    return ROUTES[route_id]
