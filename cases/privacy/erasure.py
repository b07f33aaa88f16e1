"""Erasure: the key, the rows and the files go, and a bare tombstone stays."""

from functools import partial
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from cases import hooks
from cases.access import Anyone, changed, locked_for, refuse_under_hold
from cases.casework import lifecycle
from cases.models import Case, CaseState, Draft, NeutralMail, Threat
from cases.privacy import leftovers
from cases.team import assignment
from protection.audit.chain import Actor
from protection.jobs import ledger
from protection.staff.alerts import alert
from protection.vault import erasures, files, keys


@transaction.atomic
def request(case: Case) -> None:
    """Work stops at once. Staff erase after offering the client their evidence."""
    case = locked_for(case, Actor.CLIENT)
    if case.erasure_requested_at:
        return
    case.erasure_requested_at = timezone.now()
    case.save(update_fields=["erasure_requested_at"])
    if case.state != CaseState.WITHDRAWN:
        lifecycle.halt(case, CaseState.WITHDRAWN)
    alert(assignment.responsible(case), "erasure_requested", case.pk)
    changed("erasure.requested", case, Actor.CLIENT)


@transaction.atomic
def take_back(case: Case) -> None:
    case = locked_for(case, Actor.CLIENT)
    if Case.objects.filter(pk=case.pk, erasure_requested_at__isnull=False).update(erasure_requested_at=None):
        changed("erasure.taken_back", case, Actor.CLIENT)


def destroy_key_and_files(owner: UUID, *, wait: bool = True) -> None:
    """Without `wait`, the files are left to the job."""
    keys.destroy(owner)
    if wait:
        transaction.on_commit(partial(files.delete_all, owner), robust=True)
    # In case this process dies just after the commit, or the file store is away.
    ledger.enqueue("cases.delete_files", owner=owner)


def _erase(case: Case, actor: Anyone, cause: str) -> Case:
    if case.is_open:
        lifecycle.halt(case, CaseState.WITHDRAWN)
    hooks.erasing(case)
    for rows in (
        case.consents,
        case.authorities,
        case.photos,
        case.addresses,
        case.terms,
        case.notes,
        case.messages,
        case.reminders,
        case.minor_stops,
        case.long_actions,
        Threat.objects.filter(case=case),
        NeutralMail.objects.filter(case=case),
    ):
        rows.all().delete()
    is_cleared = leftovers.clear_or_hide(case)
    case.assignees.clear()
    tombstone = Case(
        id=case.pk,
        reference=case.reference,
        state=CaseState.ERASED,
        created_at=case.created_at,
        ended_at=timezone.now(),
    )
    tombstone.save(force_update=True)
    ledger.cancel(case.pk)
    destroy_key_and_files(case.pk, wait=is_cleared)
    erasures.record(case.pk)
    changed("case.erased", tombstone, actor, cause=cause)
    return tombstone


@transaction.atomic
def erase(case: Case, *, actor: Anyone, cause: str = "request") -> Case:
    case = locked_for(case, actor)
    refuse_under_hold(case)
    return _erase(case, actor, cause)


@transaction.atomic
def erase_restored(case_id: UUID) -> None:
    """Erases again what a backup brought back, whatever hold it was under at that time."""
    case = Case.objects.select_for_update(no_key=True).filter(pk=case_id).first()
    if case and not case.is_erased:
        _erase(case, Actor.SYSTEM, "restore")
    elif Draft.objects.filter(pk=case_id).delete()[0]:
        destroy_key_and_files(case_id)
