"""The "may be a minor" stop, its referral to a hotline, and its lifting by two people."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import changed, locked_for, locked_for_review
from cases.models import Case, MinorStop, Policy, StoppedUrl
from protection.refusals import Conflict, Forbidden, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import keys


def _hash(url: str) -> str:
    return keys.lookup_hash("minor-stop", url)


def stopped_among(urls: Iterable[str]) -> set[str]:
    """Those of these normalised URLs that are stopped, in any case."""
    by_hash = {_hash(url): url for url in urls if url}
    return {
        by_hash[found] for found in StoppedUrl.objects.filter(hash__in=by_hash).values_list("hash", flat=True)
    }


def forms_of(url: str) -> set[str]:
    """A URL as a person typed it, and as the crawler would write it."""
    return {url}.union(*hooks.url_forms(url))


def stopped_as_typed(urls: Iterable[str]) -> set[str]:
    forms = {url: forms_of(url) for url in urls}
    stopped = stopped_among(set().union(*forms.values()))
    return {url for url in forms if forms[url] & stopped}


@transaction.atomic
def stop(case: Case, urls: Iterable[str], *, actor: Staff) -> MinorStop:
    """Stops viewing, export, notices and fetching for these normalised URLs. It works in every state."""
    case = locked_for_review(case, actor)
    purge = Policy.current().purge_minors and not case.legal_hold
    made = case.minor_stops.create(urls=sorted(set(filter(None, urls))), purge=purge, stopped_by=actor)
    StoppedUrl.objects.bulk_create(StoppedUrl(stop=made, hash=_hash(url)) for url in made.urls)
    hooks.minor_stopped(made)
    changed("minor.stopped", case, actor, made, urls=len(made.urls), purge=purge)
    return made


def _standing(item: MinorStop, actor: Staff, role: Role = Role.CASEWORKER) -> MinorStop:
    item = locked_for(item.case, actor, role).minor_stops.get(pk=item.pk)
    if item.lifted_at:
        raise Conflict("already_lifted", _("This stop has already been lifted."))
    return item


@transaction.atomic
def refer(item: MinorStop, hotline: str, reference: str, *, actor: Staff) -> MinorStop:
    """Records that staff reported the URLs, and nothing else, to a hotline."""
    item = _standing(item, actor)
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
    item.lifted_by, item.lifted_at = actor, timezone.now()
    item.save()
    item.hashes.all().delete()
    hooks.minor_lifted(item)
    changed("minor.lifted", item.case, actor, item)
    return item
