"""What is deleted by itself, and when. A legal hold suspends all of it, as does a clock in doubt."""

from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from cases import hooks
from cases.identity import photos
from cases.models import Case, CaseState, FormerRecord, MinorStop, Photo, Policy
from cases.models.case import ENDED
from cases.models.minors import TO_REPORT
from cases.privacy import erasure
from protection.audit.chain import Actor
from protection.jobs import clock, ledger


def _days_ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)


def preserved_stops() -> QuerySet[MinorStop]:
    """Not yet reported, or sealed because the law may want it kept. Only a person may erase these."""
    return MinorStop.objects.filter(TO_REPORT | Q(purge=False), lifted_at=None)


def _unheld() -> QuerySet[Case]:
    return Case.objects.filter(~Exists(preserved_stops().filter(case=OuterRef("pk"))), legal_hold=False)


def due_cases() -> QuerySet[Case]:
    policy = Policy.current()
    kept_long_enough = _unheld().exclude(former__imported_at__gt=_days_ago(policy.closed_days))
    return kept_long_enough.filter(
        Q(state=CaseState.NEW, created_at__lte=_days_ago(policy.unverified_days))
        | Q(state__in=ENDED, ended_at__lte=_days_ago(policy.closed_days))
    )


def due_photos() -> QuerySet[Photo]:
    """Nobody has vouched for these, so they may be of anyone."""
    cutoff = _days_ago(Policy.current().unverified_days)
    return Photo.objects.filter(verified_by=None, added_at__lte=cutoff, case__legal_hold=False)


def erasure_date(case: Case) -> date | None:
    is_counting_down = case.state == CaseState.NEW or case.ended_at
    if not is_counting_down or not _unheld().filter(pk=case.pk).exists():
        return None
    policy = Policy.current()
    if case.state == CaseState.NEW:
        return timezone.localdate(case.created_at + timedelta(days=policy.unverified_days))
    imported_at = FormerRecord.objects.filter(case=case).values_list("imported_at", flat=True).first()
    since = max(filter(None, (case.ended_at, imported_at)))
    return timezone.localdate(since + timedelta(days=policy.closed_days))


@transaction.atomic
def erase_if_due(case: Case) -> None:
    # Asked again under the lock: it may have been reopened or put on hold just now.
    if due_cases().filter(pk=case.locked().pk).exists() and clock.is_trusted():
        erasure.erase(case, actor=Actor.SYSTEM, cause="retention")


@transaction.atomic
def remove_if_due(photo: Photo) -> None:
    if due_photos().filter(pk=photo.pk, case=photo.case.locked()).exists() and clock.is_trusted():
        photos.remove(photo, actor=Actor.SYSTEM)


def after_clock_was_behind(first: datetime, last: datetime) -> None:
    """What it dated would look old enough to erase."""
    now = timezone.now()
    Case.objects.filter(state__in=ENDED, ended_at__range=(first, last)).update(ended_at=now)
    Case.objects.filter(state=CaseState.NEW, created_at__range=(first, last)).update(created_at=now)
    FormerRecord.objects.filter(imported_at__range=(first, last)).update(imported_at=now)
    Photo.objects.filter(verified_by=None, added_at__range=(first, last)).update(added_at=now)


def after_clock_put_back(by: timedelta) -> None:
    """Dates that now lie ahead stay, because it may be the new time that is wrong."""
    ledger.enqueue("cases.resume_after_clock")


def resume_after_clock(case: Case) -> None:
    """A consent that the wrong date made look expired has taken the case out of the search."""
    case = case.locked()
    if case.is_working:
        hooks.search_changed(case)
        hooks.work_resumed(case)
