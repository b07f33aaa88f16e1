"""Whom the mail comes from. Nothing about the sender may lead to the organisation."""

import smtplib
from collections.abc import Callable
from email.utils import parseaddr
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail.backends.smtp import EmailBackend

from protection.core.links.domains import site_of
from protection.organisation.models import Organisation

# A shorter name turns up in an address by chance.
SHORTEST_NAME = 4


def domain() -> str:
    return settings.NEUTRAL_MAIL_FROM.rpartition("@")[2].lower()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def fault() -> str:
    """Why no mail is sent, for the operator. Empty if all is well."""
    if not settings.NEUTRAL_MAIL_FROM:
        return "Off. Set PROTECTION_NEUTRAL_MAIL_FROM, and clients can ask to be told of a waiting message."
    if not settings.NEUTRAL_SMTP.get("host", settings.EMAIL_HOST):
        return "It has no mail server. Set PROTECTION_NEUTRAL_SMTP_HOST or PROTECTION_SMTP_HOST."
    organisation = Organisation.current()
    addresses = (parseaddr(settings.DEFAULT_FROM_EMAIL)[1], organisation.email)
    hosts = [address.rpartition("@")[2] for address in addresses]
    hosts += [urlsplit(url).hostname or "" for url in (settings.PUBLIC_URL, organisation.website)]
    if site_of(domain()) in {site_of(host.lower()) for host in hosts if host}:
        return (
            "PROTECTION_NEUTRAL_MAIL_FROM shares a domain with the organisation’s mail or site. Use another."
        )
    names = [organisation.name, *(each.get("name", "") for each in organisation.translations.values())]
    address = _letters(settings.NEUTRAL_MAIL_FROM)
    if any(len(name) >= SHORTEST_NAME and name in address for name in map(_letters, names)):
        return "PROTECTION_NEUTRAL_MAIL_FROM holds the organisation’s name. Use another address."
    return ""


def is_ready() -> bool:
    return not fault()


class NeutralBackend(EmailBackend):
    """Django greets the server with this machine's name, which would end up in a Received header."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**settings.NEUTRAL_SMTP, **options)

    @property
    def connection_class(self) -> Callable[..., smtplib.SMTP]:
        connect = smtplib.SMTP_SSL if self.use_ssl else smtplib.SMTP
        return lambda host, port, **options: connect(host, port, **options | {"local_hostname": domain()})
