"""Template filters and tags that every page has."""

import re
import secrets
from datetime import date, datetime
from functools import cache
from uuid import UUID

from django import template
from django.template import defaulttags
from django.template.base import Parser, Token
from django.template.defaulttags import CsrfTokenNode, URLNode
from django.utils import timezone
from django.utils.html import escape, format_html, format_html_join, urlize
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from heroicons.templatetags.heroicons import heroicon_micro

from protection.web import routes, submissions

register = template.Library()

# Further off, a date says more than a number of days.
_DAYS_IN_WORDS = 60
# Letter for letter, so that a place in the plain text is the same place in the typed one.
_PLAIN_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u3000\u266f\u2010\u2011\u2013\u2212\u30fc", " #-----"
)
_PHONE = re.compile(
    r"""
    # Web addresses and dates are passed over.
    (?:https?://|www\.)[!-~]+ | \b(?:19|20)\d\d-\d\d?-\d\d?\b | (?<![\d-])\d\d?-\d\d?-(?:19|20)\d\d\b(?!-)
    | (?P<cue>(?:\b(?:call|dial|text|tel\.?|phone)|電話(?:番号)?|ダイヤル|☎|(?<!\d):)[ :]*)?
      (?<![\w$£€¥￥〒第@#+-])(?<!\d[.,:])(?<![$£€¥￥〒][ ])
      (?:
        (?P<number>
          \#\d{3,5}
          | (?:\+\d{1,3}[ -]?)?(?:\d{1,4}[ ]?)?\(\d{1,5}\)[ -]?\d{1,4}(?:[ -]?\d{3,4}){1,2}
          | (?:\+\d{1,3}[ ]|\+)?\d{1,5}(?:-\d{1,4}){1,3}-\d{2,4} | 0\d{2,4}-\d{5,8}
          | (?:\+\d{1,3}|0\d{1,4}|1[38]00|116)(?:[ ]\d{1,6}){1,4}(?<=\d\d)
          | \+\d{7,15} | 0\d{8,10}
          | 11\d | 18[89] | 171 | 911 | 988 | 999 | 000  # emergency numbers, which need no cue
        )
        | (?(cue)(?P<short>(?!(?:19|20)\d\d\b)\d{3,6})(?![ ]+(?!or\b|and\b)[a-z])|(?!))
      )
      # Not the start of a longer number, and not an amount of something.
      (?![\w@%]|[-.,:~〜]\d|[年月日時分秒円歳才人名件回万条号])
      (?![ ](?:[円歳]|(?:hours?|days?|years?|minutes?|yen|dollars?|people)\b))
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> SafeString:
    """Takes the place of Django's tag, so that no form can lack the id that makes it act only once."""
    own = format_html(
        '<input type="hidden" name="{}" value="{}">', submissions.FIELD, secrets.token_urlsafe(18)
    )
    return mark_safe(CsrfTokenNode().render(context) + own)


class _QuickURL(URLNode):
    def render(self, context: template.Context) -> str:
        ids = [each.resolve(context) for each in self.args]
        if self.asvar or self.kwargs or not all(isinstance(each, UUID) for each in ids):
            return super().render(context)
        return routes.address(self.view_name.resolve(context), *ids)


@register.tag
def url(parser: Parser, token: Token) -> URLNode:
    """Django's tag, by way of `routes.address` where that applies."""
    node = defaulttags.url(parser, token)
    return _QuickURL(node.view_name, node.args, node.kwargs, node.asvar)


@register.filter
def has_role(user: object, roles: str) -> bool:
    """`user|has_role:"caseworker reviewer"` is true with either role."""
    check = getattr(user, "has_role", None)
    return bool(check and check(*roles.split()))


@register.filter
def moment(value: datetime | None) -> str:
    """A date and time in the organisation's time zone, in an order that no reader can mistake."""
    return f"{timezone.localtime(value):%Y-%m-%d %H:%M}" if value else "—"


def _in_words(value: date, today: date) -> str:
    days = (value - today).days
    if abs(days) > _DAYS_IN_WORDS:
        return day(value)
    if days < 0:
        return ngettext("%(count)d day ago", "%(count)d days ago", -days) % {"count": -days}
    return ngettext("In %(count)d day", "In %(count)d days", days) % {"count": days} if days else _("Today")


@register.filter
def day(value: date | None) -> str:
    if isinstance(value, datetime):
        value = timezone.localdate(value)
    return value.isoformat() if value else "—"


@register.filter
def age(value: date | None) -> str:
    """How many calendar days ago or ahead, with the exact moment on hover."""
    if value is None:
        return "—"
    zone = timezone.get_default_timezone()
    if isinstance(value, datetime):
        local = value.astimezone(zone)
        exact, value = f"{local:%Y-%m-%d %H:%M}", local.date()
    else:
        exact = value.isoformat()
    words = _in_words(value, timezone.localdate(timezone=zone))
    return mark_safe(f'<time datetime="{exact}" title="{exact}">{escape(words)}</time>')


@register.simple_tag
@cache
def icon(name: str) -> str:
    """One of Heroicons' micro set. It only decorates, so words must stand beside it."""
    return heroicon_micro(name, **{"class": "icon"})  # type: ignore[arg-type]


def _contact(line: str) -> SafeString:
    parts, done = [], 0
    for found in _PHONE.finditer(line.translate(_PLAIN_WIDTH)):
        if group := found.lastgroup:
            start, end = found.span(group)
            # In "+81 (0)3", the zero is dialled only from inside the country.
            dialled = re.sub(r"\(0\)|[ ()]", "", found[group]).replace("#", "%23")
            parts.append(urlize(line[done:start], autoescape=True))
            parts.append(format_html('<a class="nowrap" href="tel:{}">{}</a>', dialled, line[start:end]))
            done = end
    return mark_safe("".join([*parts, urlize(line[done:], autoescape=True)]))


@register.filter
def contacts(text: str) -> SafeString:
    """One service a line, with its web address or phone number as a link."""
    rows = format_html_join(
        "", "<li>{}</li>", ([_contact(line)] for line in text.splitlines() if line.strip())
    )
    return format_html('<ul class="rows">{}</ul>', rows)
