"""The organisation's directory of recipients."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.core import links
from protection.core.languages import check_language
from protection.core.links import refusing
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns import routes
from takedowns.models import NoticeState, Recipient, RecipientKind
from takedowns.sites import hosts, notes
from takedowns.sites.replies import bounces

FIELDS = ("name", "kind", "hosts", "email", "form_url", "language", "route", "country", "designated", "note")
MAX_NAME_CHARACTERS = 200
# They answer for every site unless some hosts are named.
_GENERAL = (RecipientKind.REGULATOR, RecipientKind.LAWYER)


class Directory:
    """All of it, read once. Its rows are encrypted, so they are matched here and not in the database."""

    def __init__(self) -> None:
        self.all = list(Recipient.objects.order_by("created_at", "id"))
        self.bounced = {each.email.lower() for each in self.all if each.bounced_at}
        self._by_host: dict[tuple[str, str], Recipient] = {}
        for recipient in sorted(self.all, key=lambda each: each.confirmed_by_id is None):
            for host in recipient.hosts or ([""] if recipient.kind in _GENERAL else []):
                self._by_host.setdefault((recipient.kind, host), recipient)

    def for_host(self, host: str, kind: RecipientKind = RecipientKind.SITE) -> Recipient | None:
        """The closest match: an entry for a subdomain comes before one for its domain."""
        found = (self._by_host.get((kind, name)) for name in (*hosts.lineage(host), ""))
        return next(filter(None, found), None)

    def for_route(self, route_id: str) -> Recipient | None:
        return next((each for each in self.all if each.route == route_id), None)

    def same_as(self, kind: str, name: str) -> Recipient | None:
        return next((r for r in self.all if r.kind == kind and r.name.casefold() == name.casefold()), None)

    def search(self, words: str = "", kind: str = "") -> list[Recipient]:
        found = [
            each
            for each in self.all
            if kind in ("", each.kind)
            and words.casefold() in " ".join([each.name, each.email, *each.hosts]).casefold()
        ]
        return sorted(found, key=lambda each: each.name.casefold())


def typed_host(typed: str) -> str:
    typed = typed.removeprefix("*.")
    host = ""
    # A name under any top-level domain will do here, since nothing but a host name is expected.
    for text in (f"https://{typed}", typed):
        with suppress(links.NotOneAddress):
            host = hosts.host_of(links.one(text).url).removeprefix("www.")
    if "." not in host and not hosts.is_address(host):
        raise Refused("bad_host", _("“%(text)s” is not a host name.") % {"text": typed[:60]})
    return host


def _tidy(recipient: Recipient) -> None:
    recipient.name = " ".join(recipient.name.split())
    recipient.hosts = list(dict.fromkeys(map(typed_host, recipient.hosts)))
    recipient.country, recipient.language = recipient.country.upper(), recipient.language.lower()
    if not 0 < len(recipient.name) <= MAX_NAME_CHARACTERS:
        raise Refused("name_needed", _("A recipient needs a name of up to 200 characters."))
    try:
        if recipient.email:
            validate_email(recipient.email)
            recipient.email.rpartition("@")[2].encode("idna")
    except (ValidationError, UnicodeError):
        detail = _("“%(text)s” is not one email address.") % {"text": recipient.email[:60]}
        raise Refused("bad_email", detail) from None
    if recipient.route:
        routes.get(recipient.route)
    if not re.fullmatch(r"([A-Z]{2})?", recipient.country):
        raise Refused("bad_country", _("Give the country as two letters, such as JP or US."))
    if recipient.language:
        check_language(recipient.language)


def write(recipient: Recipient, fields: Mapping[str, Any], confirmed_by: Staff | None) -> Recipient:
    """A confirmation is of one address, so it lapses when the address changes."""
    before = (recipient.email, recipient.form_url)
    for name, value in fields.items():
        setattr(recipient, name, value)
    _tidy(recipient)
    if recipient.form_url and recipient.form_url != before[1]:
        url = refusing.required(recipient.form_url).url
        # One that is stored in an older spelling is still the address that was confirmed.
        recipient.form_url = before[1] if url == links.canonical(before[1]) else url
    if not recipient._state.adding and before != (recipient.email, recipient.form_url):
        recipient.confirmed_by, recipient.guessed = None, fields.get("guessed", False)
    if recipient._state.adding or before[0] != recipient.email:
        recipient.bounced_at = bounces.marked_at(recipient.email)
    recipient.confirmed_by = recipient.confirmed_by or confirmed_by
    recipient.save()
    return recipient


@transaction.atomic
def save(recipient: Recipient | None, *, confirmed: bool, actor: Staff, **fields: Any) -> Recipient:
    """Without `confirmed`, a confirmation that it has stays."""
    require_role(actor, Role.CASEWORKER)
    if fields.get("note") and fields["note"] != (recipient and recipient.note):
        notes.refuse_names(fields["note"], actor)
    recipient = write(recipient or Recipient(name=""), fields, actor if confirmed else None)
    audit.record("recipient.saved", actor=actor, subject=recipient, confirmed=bool(recipient.confirmed_by_id))
    return recipient


@transaction.atomic
def withdraw_confirmation(recipient: Recipient, *, actor: Staff) -> Recipient:
    """Nothing is approved for it or sent to it until somebody confirms it again."""
    require_role(actor, Role.CASEWORKER)
    recipient.confirmed_by = None
    recipient.save(update_fields=["confirmed_by"])
    audit.record("recipient.unconfirmed", actor=actor, subject=recipient)
    return recipient


@transaction.atomic
def delete(recipient: Recipient, *, actor: Staff) -> None:
    require_role(actor, Role.CASEWORKER)
    if recipient.notices.exclude(state__in=(NoticeState.DRAFT, NoticeState.CANCELLED)).exists():
        raise Conflict("in_use", _("Notices have been approved for this recipient, so it must stay."))
    recipient_id = recipient.pk
    recipient.delete()
    audit.record("recipient.deleted", actor=actor, recipient=recipient_id)
