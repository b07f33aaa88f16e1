"""Giving, renewing and ending each consent."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases import hooks
from cases.access import Anyone, changed, locked_for, locked_open, staff_or_none
from cases.consent import withdrawals, wordings
from cases.identity import photos, terms
from cases.models import Case, Consent, ConsentKind, ConsentText, Policy
from cases.models.case import ClientChange
from cases.models.consent import Ending
from cases.team import client_changes
from protection.audit.chain import Actor
from protection.audit.models import Entry

# Long enough to reach a client who looks at their page once a month.
WARNING_TIME = timedelta(days=30)


def add(case: Case, wording: ConsentText, actor: Anyone) -> Consent:
    """Only writes the row, for a case that the caller holds."""
    now = timezone.now()
    case.consents.filter(kind=wording.kind, ended_at=None).update(ended_at=now, ending=Ending.RENEWED)
    return case.consents.create(
        kind=ConsentKind(wording.kind),
        wording=wording,
        recorded_by=staff_or_none(actor),
        expires_at=now + timedelta(days=Policy.current().consent_days),
    )


@transaction.atomic
def give(case: Case, kind: ConsentKind, *, actor: Anyone, wording: ConsentText | None = None) -> Consent:
    """Gives or renews. `wording` is the text that was on the screen, if there was one."""
    case = locked_open(case, actor)
    consent = add(case, wording or wordings.current(kind, case.language), actor)
    if kind == ConsentKind.SEARCH:
        photos.queue_checks(case)
        hooks.search_changed(case)
    if case.is_working:
        hooks.work_resumed(case)
    changed("consent.given", case, actor, consent, kind=kind, version=consent.wording.version)
    return consent


def end(case: Case, kinds: Iterable[str], ending: Ending) -> list[str]:
    """Only writes the rows, for a case that the caller holds. Returns the kinds that it ended."""
    now, kinds = timezone.now(), list(kinds)
    consents = case.consents.filter(kind__in=kinds, ended_at=None)
    ended = sorted(consents.values_list("kind", flat=True))
    consents.update(ended_at=now, ending=ending)
    if ending == Ending.WITHDRAWN and ConsentKind.REMOVAL in kinds:
        case.authorities.filter(revoked_at=None).update(revoked_at=now)
    if ending == Ending.WITHDRAWN and not case.consents.filter(kind__in=terms.CONSENTS, ended_at=None):
        terms.forget(case)
    return ended


def _stop(case: Case, kinds: Iterable[str], ending: Ending, actor: Anyone) -> None:
    ended = end(case, kinds, ending)
    if ConsentKind.SEARCH in ended:
        hooks.search_changed(case)
    if ended:
        hooks.work_stopped(case)
    for kind in ended:
        if ending == Ending.WITHDRAWN:
            client_changes.announce(case, ClientChange.CONSENT_WITHDRAWN, actor)
            hooks.consent_withdrawn(case, ConsentKind(kind), actor)
        changed(f"consent.{ending}", case, actor, kind=kind)


@transaction.atomic
def withdraw(case: Case, kind: ConsentKind, *, actor: Anyone) -> None:
    """Withdrawing the consent to evidence destroys the evidence. Withdrawing the whole case does not."""
    case = locked_for(case, actor)
    withdrawals.note(case, kind)
    _stop(case, [kind], Ending.WITHDRAWN, actor)


def overdue() -> QuerySet[Consent]:
    return Consent.objects.filter(ended_at=None, expires_at__lte=timezone.now())


@transaction.atomic
def expire(case: Case) -> None:
    """Stops the work that rested on a consent which has run out. Nothing is erased."""
    case = case.locked()
    _stop(case, overdue().filter(case=case).values_list("kind", flat=True), Ending.EXPIRED, Actor.SYSTEM)


def expiring() -> QuerySet[Consent]:
    return Consent.objects.in_force().filter(expires_at__lte=timezone.now() + WARNING_TIME)


def latest(case: Case) -> dict[ConsentKind, Consent | None]:
    found = {row.kind: row for row in case.consents.select_related("wording").order_by("given_at")}
    return {kind: found.get(kind) for kind in ConsentKind}


def wants_renewal(case: Case) -> bool:
    """Whether a consent has run out, or soon will, without the client having withdrawn it."""
    soon = timezone.now() + WARNING_TIME
    return any(
        row and row.ending != Ending.WITHDRAWN and row.expires_at <= soon for row in latest(case).values()
    )


def withdrawn(case: Case) -> set[ConsentKind]:
    """What rests on these is undone, where an expiry only holds it up."""
    return {kind for kind, row in latest(case).items() if row and row.ending == Ending.WITHDRAWN}


def withdrawn_alone(case: Case, kind: ConsentKind) -> bool:
    """Whether this very consent was withdrawn, rather than ending with all work, and not given since."""
    events = Entry.objects.filter(
        case_id=case.pk, action__in=("consent.given", "consent.withdrawn"), facts__kind=kind.value
    )
    return events.order_by("sequence").values_list("action", flat=True).last() == "consent.withdrawn"
