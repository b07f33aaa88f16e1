"""Template filters that every page has."""

from datetime import datetime

from django import template
from django.utils import formats, timezone

register = template.Library()


@register.filter
def has_role(user: object, roles: str) -> bool:
    """`user|has_role:"caseworker reviewer"` is true with either role."""
    check = getattr(user, "has_role", None)
    return bool(check and check(*roles.split()))


@register.filter
def moment(value: datetime | None) -> str:
    """A date and time in the organisation's time zone, in an order that no reader can mistake."""
    return formats.date_format(timezone.localtime(value), "Y-m-d H:i") if value else "—"
