"""Template filters and tags that every page has."""

import re
import secrets
from datetime import datetime

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils import formats, timezone
from django.utils.html import format_html, format_html_join, urlize
from django.utils.safestring import SafeString, mark_safe

from protection.web import submissions

register = template.Library()

_PHONE = re.compile(r"(?<![^\s:：(（])(\+?\d{1,4}(?:-\d{2,4}){2,3})(?![-/.\w])", re.ASCII)


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> SafeString:
    """Takes the place of Django's tag, so that no form can lack the id that makes it act only once."""
    own = format_html(
        '<input type="hidden" name="{}" value="{}">', submissions.FIELD, secrets.token_urlsafe(18)
    )
    return mark_safe(CsrfTokenNode().render(context) + own)


@register.filter
def has_role(user: object, roles: str) -> bool:
    """`user|has_role:"caseworker reviewer"` is true with either role."""
    check = getattr(user, "has_role", None)
    return bool(check and check(*roles.split()))


@register.filter
def moment(value: datetime | None) -> str:
    """A date and time in the organisation's time zone, in an order that no reader can mistake."""
    return formats.date_format(timezone.localtime(value), "Y-m-d H:i") if value else "—"


def _contact(line: str) -> SafeString:
    parts = [
        format_html('<a class="nowrap" href="tel:{0}">{0}</a>', part)
        if odd % 2
        else urlize(part, autoescape=True)
        for odd, part in enumerate(_PHONE.split(line))
    ]
    return mark_safe("".join(parts))


@register.filter
def contacts(text: str) -> SafeString:
    """One service a line, with its web address or phone number as a link."""
    rows = format_html_join(
        "", "<li>{}</li>", ([_contact(line)] for line in text.splitlines() if line.strip())
    )
    return format_html('<ul class="rows">{}</ul>', rows)
