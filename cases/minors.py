"""The "may be a minor" stop, its referral to a hotline, and its lifting by two people."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import Anyone, changed, locked_for, locked_for_review, staff_or_none
from cases.models import Case, MinorStop, Policy, StoppedUrl
from protection.audit.chain import Actor
from protection.core.links import without_anchor
from protection.core.refusals import Conflict, Forbidden, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import keys

# Under the oldest SQLite limit on a statement's parameters.
_AT_ONCE = 900


def address_hash(url: str) -> str:
    return keys.lookup_hash("minor-stop", url)


def _marks(urls: Iterable[str]) -> Iterator[tuple[str, UUID]]:
    """An anchor is only a place on the page, so it neither narrows a stop nor gets round one."""
    by_hash: dict[str, set[str]] = defaultdict(set)
    for url in filter(None, urls):
        by_hash[address_hash(without_anchor(url))].add(url)
    hashes = list(by_hash)
    for start in range(0, len(hashes), _AT_ONCE):
        rows = StoppedUrl.objects.filter(hash__in=hashes[start : start + _AT_ONCE])
        yield from ((url, item) for found, item in rows.values_list("hash", "item") for url in by_hash[found])


def stopped_among(urls: Iterable[str]) -> set[str]:
    """Those of these normalised URLs that are stopped, in any case."""
    return {url for url, _item in _marks(urls)}


def items_at(urls: Iterable[str]) -> set[UUID]:
    """The stopped items that any of these normalised URLs belongs to."""
    return {item for _url, item in _marks(urls)}


def forms_of(url: str) -> set[str]:
    """A URL as a person typed it, and as the crawler would write it."""
    return {url}.union(*hooks.url_forms(url))


def stopped_as_typed(urls: Iterable[str]) -> set[str]:
    forms = {url: forms_of(url) for url in urls}
    stopped = stopped_among(set().union(*forms.values()))
    return {url for url in forms if forms[url] & stopped}


@transaction.atomic
def stop(
    case: Case, urls: Iterable[str], *, actor: Staff, begin: Callable[[MinorStop], None] | None = None
) -> MinorStop:
    """Stops viewing, export, notices and fetching for the item at these normalised URLs, in every state.

    For an item that has no address, `begin` says what the new stop holds, before its copies are looked for.
    """
    case = locked_for_review(case, actor)
    purge = Policy.current().purge_minors and not case.legal_hold
    forms = {form for url in urls if url for form in (url, without_anchor(url))}
    made = case.minor_stops.create(urls=sorted(forms), purge=purge, stopped_by=actor)
    StoppedUrl.objects.bulk_create(
        StoppedUrl(stop=made, item=made.pk, hash=address_hash(url)) for url in made.urls
    )
    if begin:
        begin(made)
    hooks.minor_stopped(made)
    made.refresh_from_db()
    changed("minor.stopped", case, actor, made, urls=len(made.urls), purge=purge)
    return made


def take_over(item: UUID, case: Case, *, purge: bool = False) -> MinorStop:
    """Gives a stop whose case is gone to one that holds the item, so that it can be reported and lifted.

    Nobody here chose a purge, so it only seals, unless a restore is repeating one.
    The caller holds the case.
    """
    made = case.minor_stops.create(id=item, urls=[], purge=purge)
    StoppedUrl.objects.filter(item=item).update(stop=made)
    return made


def hotline_list(item: MinorStop, reader: Staff) -> list[str]:
    """The addresses that this person may read.

    Otherwise one caseworker could trace anybody's picture by stopping it. Unless the search was approved,
    what turned up beyond their own cases is for a colleague to report.
    """
    # A stop that was taken over no longer says who made it, so it takes a supervisor.
    is_colleague = item.stopped_by_id != reader.pk if item.stopped_by_id else reader.has_role(Role.SUPERVISOR)
    if item.traced or not item.foreign or is_colleague:
        return list(item.urls)
    own = Case.objects.visible_to(reader).filter(pk__in=set(item.foreign.values()) - {""})
    allowed = {None, *map(str, own.values_list("pk", flat=True))}
    return [url for url in item.urls if item.foreign.get(url) in allowed]


def _standing(item: MinorStop, actor: Staff, role: Role = Role.CASEWORKER) -> MinorStop:
    item = locked_for(item.case, actor, role).minor_stops.get(pk=item.pk)
    if item.lifted_at:
        raise Conflict("already_lifted", _("This stop has already been lifted."))
    return item


@transaction.atomic
def refer(
    item: MinorStop, hotline: str, reference: str, *, actor: Staff, shown: int | None = None
) -> MinorStop:
    """Records that staff reported the URLs, and nothing else, to a hotline.

    `shown` is how many were on the screen: one that joined the list meanwhile is still to be reported.
    """
    item = _standing(item, actor)
    reported = set(hotline_list(item, actor)[:shown])
    earlier = len(item.urls) - item.unreported if item.referred_at else 0
    left = [place for place, url in enumerate(item.urls) if place >= earlier and url not in reported]
    item.unreported = len(item.urls) - left[0] if left else 0
    item.hotline, item.hotline_reference, item.referred_at = hotline, reference, timezone.now()
    item.save()
    changed("minor.referred", item.case, actor, item)
    return item


@transaction.atomic
def propose_lift(item: MinorStop, age_evidence: str, *, actor: Staff) -> MinorStop:
    item = _standing(item, actor)
    if not age_evidence.strip():
        raise Refused("evidence_needed", _("Say how you know that the person was 18 or over at the time."))
    item.age_evidence, item.lift_proposed_by = age_evidence, actor
    item.save()
    changed("minor.lift_proposed", item.case, actor, item)
    return item


@transaction.atomic
def lift(item: MinorStop, *, actor: Staff) -> MinorStop:
    item = _standing(item, actor, Role.SUPERVISOR)
    if item.lift_proposed_by_id is None:
        raise Conflict("evidence_needed", _("A colleague must first record the evidence of age."))
    if item.lift_proposed_by_id == actor.pk:
        detail = _("You recorded the evidence, so a different supervisor must lift the stop.")
        raise Forbidden("second_person_needed", detail)
    return _lift(item, actor)


def lift_restored(item_id: UUID) -> None:
    """Repeats a lifting that a backup knows nothing of. Call it in a transaction."""
    if item := MinorStop.objects.filter(pk=item_id, lifted_at=None).first():
        _lift(item, Actor.SYSTEM)


def _lift(item: MinorStop, actor: Anyone) -> MinorStop:
    item.lifted_by, item.lifted_at = staff_or_none(actor), timezone.now()
    item.save()
    StoppedUrl.objects.filter(item=item.pk).delete()
    hooks.minor_lifted(item)
    changed("minor.lifted", item.case, actor, item)
    return item
