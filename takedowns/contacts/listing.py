"""The sites of some cases, each with its contacts. A host that only other cases know is never among them."""

from collections import defaultdict
from dataclasses import dataclass, field
from uuid import UUID

from takedowns.models import Contact, ContactSource, HolderHost, Recipient, RecipientKind
from takedowns.models.desk.holders import HolderQuerySet
from takedowns.models.desk.sites import site_id
from takedowns.sites import hosts
from takedowns.sites.directory import Directory

# The order of the stages.
KINDS = (RecipientKind.SITE, RecipientKind.HOST, RecipientKind.CDN, RecipientKind.REGISTRAR)


@dataclass(frozen=True)
class ListedContact:
    contact: Contact
    host: str
    confirmed: bool = False
    # The best one, where nobody has been confirmed yet, and not a guess.
    proposed: bool = False
    bounced: bool = False


@dataclass
class ListedSite:
    key: str
    name: str
    hosts: list[HolderHost] = field(default_factory=list)
    contacts: list[ListedContact] = field(default_factory=list)
    # The kinds of recipient that one of its hosts still lacks.
    lacking: set[str] = field(default_factory=set)

    @property
    def id(self) -> UUID:
        return site_id(self.key)

    @property
    def has_unconfirmed(self) -> bool:
        return not all(each.confirmed for each in self.contacts)

    @property
    def is_being_read(self) -> bool:
        return any(host.searched_at is None for host in self.hosts)


def is_reached_by(contact: Contact, recipient: Recipient | None) -> bool:
    if recipient is None:
        return False
    return contact.email == recipient.email if contact.email else contact.form_url == recipient.form_url


def _as_contact(recipient: Recipient) -> Contact:
    source = ContactSource.GUESS if recipient.guessed else ContactSource.DIRECTORY
    fields = {name: getattr(recipient, name) for name in ("id", "kind", "name", "email", "form_url")}
    return Contact(**fields, source=source, merit=0 if recipient.guessed else 200)


def _of_kind(
    site: ListedSite, host: HolderHost, kind: RecipientKind, found: list[Contact], known: Directory
) -> None:
    recipient = known.for_host(host.name, kind)
    is_settled = bool(recipient and recipient.is_settled)
    if recipient and not any(is_reached_by(each, recipient) for each in found):
        found = [_as_contact(recipient), *found]
    if not is_settled:
        site.lacking.add(kind)
    dead = {each.pk for each in found if each.email.lower() in known.bounced}
    has_published = any(each.source != ContactSource.GUESS and each.pk not in dead for each in found)
    seen = {(each.contact.kind, each.contact.email, each.contact.form_url) for each in site.contacts}
    ranked = sorted(
        found, key=lambda each: (each.pk in dead, not is_reached_by(each, recipient), -each.merit)
    )
    for place, each in enumerate(ranked):
        confirmed = is_settled and is_reached_by(each, recipient)
        is_guess, bounced = each.source == ContactSource.GUESS, each.pk in dead
        is_repeat = (kind, each.email, each.form_url) in seen and (is_settled or is_guess)
        if not is_repeat and (confirmed or not (is_guess and (has_published or is_settled))):
            proposed = not (place or is_settled or is_guess or bounced)
            site.contacts.append(ListedContact(each, host.name, confirmed, proposed, bounced))


def sites(holders: HolderQuerySet) -> list[ListedSite]:
    """By name. Each has its best contact first."""
    rows, known = HolderHost.objects.filter(pk__in=holders.values("host_key")), Directory()
    contacts: dict[tuple[str, str], list[Contact]] = defaultdict(list)
    for contact in Contact.objects.filter(host__in=rows).order_by("pk"):
        contacts[contact.host_id, contact.kind].append(contact)
    found: dict[str, ListedSite] = {}
    for host in sorted(rows, key=lambda host: (len(host.name), host.name)):
        found.setdefault(host.site_key, ListedSite(host.site_key, hosts.site_of(host.name))).hosts.append(
            host
        )
    for site in found.values():
        for kind in KINDS:
            for host in site.hosts:
                _of_kind(site, host, kind, contacts[host.pk, kind], known)
    return sorted(found.values(), key=lambda site: site.name)
