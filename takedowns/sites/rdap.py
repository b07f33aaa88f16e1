"""Reading RDAP answers (RFC 9083) and the files that say where to ask (RFC 9224)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from takedowns.models import RecipientKind
from takedowns.sites import cdns, hosts

# Real answers nest contacts three deep at most.
MAX_DEPTH = 20
# Registries of addresses name themselves where a member gave no contact. They can remove nothing.
_NATIONAL_REGISTRY = re.compile(
    r"[@.](?:nic\.ad\.jp|(?:nic|kisa|nida)\.or\.kr|twnic\.(?:net\.)?tw|cnnic\.(?:net\.)?cn|vnnic\.(?:net\.)?vn"
    r"|idnic\.net|irinn\.in|(?:registro|cert)\.br)$",
    re.I,
)
_REGIONAL_REGISTRY = re.compile(r"[@.](apnic|arin|ripe|lacnic|afrinic|iana)\.(?:net|org)$", re.I)
_REGISTRY_NAME = re.compile(r"network information cent(?:er|re)|^(?:jp|ap|kr|tw|cn)nic\b", re.I)
_COMPLAINTS = re.compile(r"abuse\b[^@]{0,40}?[\s:<]([\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)", re.ASCII | re.I)


@dataclass(frozen=True)
class Suggestion:
    kind: str
    # The host name that it would answer for.
    host: str
    name: str
    # Empty if the registry publishes no abuse contact.
    email: str = ""
    country: str = ""
    # The address is made up from the domain.
    guessed: bool = False

    @property
    def kind_label(self) -> str:
        return str(RecipientKind(self.kind).label)


def _list(holder: Any, key: str) -> list[Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, list) else []


def _text(value: Any) -> str:
    return " ".join(value.split())[:200] if isinstance(value, str) else ""


def _entities(holder: Any, role: str, depth: int = 0) -> Iterator[Any]:
    for entity in _list(holder, "entities") if depth < MAX_DEPTH else ():
        if role in _list(entity, "roles"):
            yield entity
        yield from _entities(entity, role, depth + 1)


def _card(entity: Any, name: str) -> list[str]:
    """The values of one property, with any that is marked for abuse or as preferred first."""
    parts = (part for part in _list(entity, "vcardArray") if isinstance(part, list))
    rows = [
        row for part in parts for row in part if isinstance(row, list) and len(row) > 3 and row[0] == name
    ]
    rows.sort(key=lambda row: ("abuse" not in str(row[1]), "pref" not in str(row[1])))
    return [text for row in rows if (text := _text(row[3]))]


def _is_email(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return True


def abuse_email(answer: Any) -> str:
    """A desk that handles only abuse comes before one that does everything."""
    desks = sorted(_entities(answer, "abuse"), key=lambda entity: len(entity["roles"]))
    found = (text.removeprefix("mailto:") for desk in desks for text in _card(desk, "email"))
    # JPNIC's members give theirs in a remark.
    remarked = _COMPLAINTS.findall(" ".join(_remarks(answer)))
    return next(
        (text for text in (*found, *remarked) if _is_email(text) and not _is_registry(text, answer)), ""
    )


def _is_registry(email: str, answer: Any) -> bool:
    """A regional registry does answer for the few networks that it runs itself."""
    if regional := _REGIONAL_REGISTRY.search(email):
        return not _text(answer.get("name")).lower().startswith(regional[1].lower())
    return _NATIONAL_REGISTRY.search(email) is not None


def _remarks(answer: Any, title: str = "") -> list[str]:
    remarks = [each for each in _list(answer, "remarks") if isinstance(each, dict)]
    return [
        _text(line)
        for each in remarks
        if title in ("", each.get("title"))
        for line in _list(each, "description")
    ]


def _name(answer: Any, role: str) -> str:
    # RIPE also gives the role to the objects that guard a record, which are not organisations.
    named = sorted(_entities(answer, role), key=lambda entity: _card(entity, "kind") != ["org"])
    return next((name for entity in named for name in _card(entity, "fn")), "")


def of_network(answer: dict[str, Any], host: str) -> Suggestion:
    names = (_name(answer, "registrant"), *_remarks(answer, "description")[:1])
    owner = next((name for name in names if name and not _REGISTRY_NAME.search(name)), "")
    network = _text(answer.get("name"))
    cdn = cdns.in_name(f"{owner} {network}")
    country = _text(answer.get("country")).upper()
    return Suggestion(
        RecipientKind.CDN if cdn else RecipientKind.HOST,
        host,
        cdn or owner or network,
        abuse_email(answer),
        country if len(country) == 2 else "",
    )


def of_domain(answer: dict[str, Any], domain: str) -> Suggestion:
    return Suggestion(RecipientKind.REGISTRAR, domain, _name(answer, "registrar"), abuse_email(answer))


def bootstrap_name(subject: str) -> str:
    return f"ipv{ip_address(subject).version}.json" if hosts.is_address(subject) else "dns.json"


def _closeness(entry: str, subject: str) -> int:
    if not hosts.is_address(subject):
        return len(entry) if subject.endswith(f".{entry.lower()}") else 0
    network = ip_network(entry, strict=False)
    return network.prefixlen + 1 if ip_address(subject) in network else 0


def query_url(bootstrap: dict[str, Any], subject: str) -> str | None:
    """For an IP address or a domain. None if no registry answers for it, as for some countries' domains."""
    ranked = [
        (_closeness(entry, subject), base.startswith("https:"), base)
        for *_contacts, entries, bases in _list(bootstrap, "services")
        for entry in entries
        for base in bases
    ]
    closeness, _secure, base = max(ranked, default=(0, False, ""))
    return (
        f"{base.rstrip('/')}/{'ip' if hosts.is_address(subject) else 'domain'}/{subject}"
        if closeness
        else None
    )
