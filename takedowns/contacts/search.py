"""The jobs that look for the contacts of each host that holds a finding."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from uuid import uuid4

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.models import Case, ConsentKind
from cases.models.case import CaseQuerySet
from protection.audit import chain as audit
from protection.core import links
from protection.core.refusals import Conflict
from protection.jobs import ledger
from protection.jobs.models import Job, Queue
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.web import live
from takedowns.contacts import published, site_pages
from takedowns.models import (
    Contact,
    ContactSource,
    Finding,
    Holder,
    HolderHost,
    Notice,
    Policy,
    Reason,
    RecipientKind,
)
from takedowns.models.desk.holders import HolderQuerySet
from takedowns.models.memory import Memory
from takedowns.sites import hosts, lookups
from takedowns.sites.directory import Directory

READ, LOOK_UP = "takedowns.find_contacts", "takedowns.look_up_host"
# A site that gave no contact is read again after this long.
READ_AGAIN_AFTER = timedelta(days=30)


def _workable(cases: CaseQuerySet) -> HolderQuerySet:
    return Holder.objects.live().filter(case__in=cases.working().consenting(ConsentKind.REMOVAL))


def ask_for(finding: Finding) -> None:
    """After a check, so that no site hears from us before its finding has been opened."""
    is_due = Q(searched_at=None) | Q(searched_at__lt=timezone.now() - READ_AGAIN_AFTER)
    own = finding.holders.filter(gone_at=None).values("host_key")
    due = list(HolderHost.objects.filter(is_due, pk__in=own).values_list("pk", flat=True))
    for key in due if due and finding.case.has_consent(ConsentKind.REMOVAL) else ():
        ledger.enqueue(READ, host_key=key)


def ask_after_bounce(notice: Notice) -> None:
    """A site whose recipient was in the directory has never been read for another."""
    for key in set(notice.asks.values_list("holder__host_key", flat=True)):
        ledger.enqueue(READ, host_key=key, again=True)


def still_reading(cases: CaseQuerySet) -> int:
    """How many pages and sites may yet add to the contacts. A finding's first check names its player."""
    unchecked = Finding.objects.standing().filter(
        case__in=cases.working(), reason=Reason.UNCHECKED, due_at__isnull=False
    )
    unread = HolderHost.objects.filter(pk__in=_workable(cases).values("host_key"), searched_at=None)
    jobs = Job.objects.filter(name=READ, died_at=None)
    return unchecked.count() + (unread.count() if jobs.exists() else 0)


def _sample(host_key: str) -> tuple[HolderHost, Finding, str] | None:
    """The host, one of its findings and that one's address there, while anybody is working on it."""
    host = HolderHost.objects.filter(pk=host_key).first()
    rows = _workable(Case.objects.all()).filter(host_key=host_key).select_related("finding", "finding__case")
    if host is None or (holder := rows.order_by("-pk").first()) is None:
        return None
    url = next((url for url in holder.finding.urls if hosts.host_of(url) == host.name), "")
    return (host, holder.finding, links.without_anchor(url)) if url else None


def _store(
    host: HolderHost, sources: Sequence[ContactSource], found: Iterable[Contact], **times: object
) -> None:
    """One that was known keeps its id, since staff may be looking at it."""
    if not HolderHost.objects.filter(pk=host.pk).update(**times):
        return
    before = {
        (each.kind, each.email, each.form_url): each.pk for each in host.contacts.filter(source__in=sources)
    }
    host.contacts.filter(source__in=sources).delete()
    distinct = {(each.kind, each.email, each.form_url): each for each in found}
    for key, contact in distinct.items():
        contact.pk, contact.host = before.get(key) or uuid4(), host
    Contact.objects.bulk_create(distinct.values())


def _fallbacks(host: HolderHost, finding: Finding) -> list[Contact]:
    site, cdn = (
        hosts.site_of(host.name),
        published.of_cdn(Memory.load(finding.memory).cdns.get(host.name, "")),
    )
    guess = Contact(source=ContactSource.GUESS, name=site, email=f"abuse@{site}")
    return [*([] if hosts.is_address(site) else [guess]), *([cdn.as_contact()] if cdn else [])]


@ledger.handler(READ, Queue.CASEWORK)
def read_site(run: ledger.Run, host_key: str, again: bool = False) -> None:
    if (sample := _sample(host_key)) is None:
        return
    host, finding, url = sample
    if not again and host.searched_at and timezone.now() - host.searched_at < READ_AGAIN_AFTER:
        return
    recipient = Directory().for_host(host.name)
    found = site_pages.read(url) if again or not (recipient and recipient.is_settled) else None
    with run.commit():
        sources = [
            ContactSource.GUESS,
            ContactSource.PUBLISHED,
            *([] if found is None else [ContactSource.PAGE]),
        ]
        _store(host, sources, [*_fallbacks(host, finding), *(found or ())], searched_at=timezone.now())
        live.publish("findings", finding.case_id)


@transaction.atomic
def read_again(site_key: str, *, actor: Staff) -> None:
    require_role(actor, Role.CASEWORKER)
    rows = _workable(Case.objects.visible_to(actor)).filter(site_key=site_key)
    for key in rows.values_list("host_key", flat=True).distinct():
        ledger.enqueue(READ, host_key=key, again=True)
    audit.record("contacts.searched", actor=actor)


def not_looked_up(cases: CaseQuerySet) -> list[HolderHost]:
    """The hosts whose provider is in neither the directory nor an earlier answer."""
    known = Directory()
    rows = HolderHost.objects.filter(pk__in=_workable(cases).values("host_key"), looked_up_at=None)
    return [host for host in rows if not known.for_host(host.name, RecipientKind.HOST)]


@transaction.atomic
def look_up_all(cases: CaseQuerySet, *, actor: Staff) -> int:
    require_role(actor, Role.CASEWORKER)
    if not Policy.current().ask_registries:
        raise Conflict("switched_off", _("Asking the registries is switched off. An admin can allow it."))
    unknown = not_looked_up(cases)
    for host in unknown:
        ledger.enqueue(LOOK_UP, host_key=host.pk)
    audit.record("contacts.looked_up", actor=actor, hosts=len(unknown))
    return len(unknown)


@ledger.handler(LOOK_UP, Queue.CASEWORK)
def look_up(run: ledger.Run, host_key: str) -> None:
    """One that a registry did not answer stays unknown, and is asked about the next time."""
    if not Policy.current().ask_registries or (sample := _sample(host_key)) is None:
        return
    host, finding, _url = sample
    answers = list(lookups.about([host.name], Memory.load(finding.memory)))
    found = [
        Contact(
            kind=each.kind,
            source=ContactSource.REGISTRY,
            name=each.name or each.email,
            email=each.email,
            country=each.country,
            merit=50,
        )
        for each in answers
        if each and each.email
    ]
    with run.commit():
        _store(
            host, [ContactSource.REGISTRY], found, looked_up_at=None if None in answers else timezone.now()
        )
        live.publish("findings", finding.case_id)
