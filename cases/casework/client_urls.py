"""URLs that the client already knows. They rest here, unfetched, until they may be passed on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks, minors
from cases.access import Anyone, changed, locked_for, locked_open, refuse_under_hold
from cases.models import Address, Case
from cases.models.case import ClientChange
from cases.team import client_changes
from protection.core import links
from protection.core.links import refusing
from protection.core.refusals import Refused
from protection.staff.models import Staff

# More than anybody pastes by hand. Staff import longer lists as findings.
MAX_AT_ONCE = 200
MAX_ADDRESSES = 2000


def read(text: str) -> list[links.Link]:
    """Other words are passed over, but never an address that is damaged."""
    found = list(islice(links.find(text), MAX_AT_ONCE + 1))
    if len(found) > MAX_AT_ONCE:
        raise Refused("too_many_urls", _("Add up to %(count)d addresses at a time.") % {"count": MAX_AT_ONCE})
    if damaged := [link for link in found if link.fault]:
        raise Refused("bad_url", refusing.cause(damaged[0].typed, damaged[:1]))
    if text.strip() and not found:
        raise Refused("bad_url", refusing.cause(text, []))
    return found


def parse(text: str, chosen: Mapping[str, Sequence[str]] | None = None) -> list[str]:
    """`chosen` holds the client's answer about each address that is unclear, by what they typed."""
    urls: list[str] = []
    for link in read(text):
        if link.is_unsure and link.typed not in (chosen or {}):
            raise Refused("bad_url", refusing.cause(link.typed, [link]))
        urls += [*(chosen[link.typed] if chosen and link.is_unsure else [link.url]), link.file]
    return list(dict.fromkeys(filter(None, urls)))


def waiting(case: Case) -> QuerySet[Address]:
    return case.addresses.filter(passed_at=None)


def _as_spelt_now(addresses: QuerySet[Address]) -> set[str]:
    """The first release left an address's escapes and dots as they were typed."""
    return {
        spelling
        for address in addresses
        for spelling in (address.url, links.canonical(address.url))
        if spelling
    }


def store(case: Case, urls: Iterable[str]) -> int:
    """Only writes the rows, for a case that the caller holds."""
    stored = case.addresses.all()
    known = _as_spelt_now(stored)
    fresh = [url for url in urls if url not in known]
    if len(stored) + len(fresh) > MAX_ADDRESSES:
        raise Refused("too_many_urls", _("No more addresses can be added here. Please send us a message."))
    return len(Address.objects.bulk_create(Address(case=case, url=url) for url in fresh))


@transaction.atomic
def add(case: Case, urls: Iterable[str], *, actor: Anyone) -> None:
    """For URLs of which the client has just said that they were 18 or over in the images."""
    case = locked_open(case, actor)
    urls = list(urls)
    passed = _as_spelt_now(case.addresses.exclude(passed_at=None))
    repeated = [url for url in urls if url in passed]
    count = store(case, urls)
    pass_on_if_clear(case, actor)
    if repeated:
        client_changes.announce(case, ClientChange.ADDRESS_REPEATED, actor)
        hooks.urls_repeated(case, repeated, actor)
        changed("addresses.repeated", case, actor, count=len(repeated))
    if count or not repeated:
        changed("addresses.added", case, actor, count=count)


def _pass_on(case: Case, addresses: QuerySet[Address], actor: Anyone) -> int:
    urls = [address.url for address in addresses]
    addresses.update(passed_at=timezone.now())
    stopped = minors.stopped_as_typed(urls)
    if allowed := [url for url in urls if url not in stopped]:
        hooks.urls_added(case, allowed, actor)
    return len(allowed)


def pass_on_if_clear(case: Case, actor: Anyone) -> None:
    """Where some images may be from before 18, staff go through the URLs with the client instead."""
    if case.is_working and not case.age_in_doubt:
        _pass_on(case, waiting(case), actor)


@transaction.atomic
def pass_on(case: Case, address_ids: Collection[UUID], *, actor: Staff) -> None:
    case = locked_for(case, actor)
    if not case.is_working:
        raise case.wrong_state()
    count = _pass_on(case, waiting(case).filter(pk__in=address_ids), actor)
    changed("addresses.passed_on", case, actor, count=count)


@transaction.atomic
def stop_as_minor(case: Case, address_ids: Collection[UUID], *, actor: Staff) -> None:
    chosen = waiting(locked_for(case, actor)).filter(pk__in=address_ids)
    if urls := [address.url for address in chosen]:
        chosen.delete()
        minors.stop(case, set().union(*map(minors.forms_of, urls)), actor=actor)


@transaction.atomic
def drop(case: Case, address_ids: Collection[UUID], *, actor: Staff) -> None:
    case = locked_for(case, actor)
    refuse_under_hold(case)
    count, _by_model = waiting(case).filter(pk__in=address_ids).delete()
    changed("addresses.dropped", case, actor, count=count)


DECISIONS = {"remove": pass_on, "minor": stop_as_minor, "drop": drop}
