"""Tells staff what a client changed on their own page: on Today, on the case and by mail."""

from cases.access import Anyone
from cases.models import Case
from cases.models.case import ClientChange
from cases.team import assignment
from protection.audit.chain import Actor
from protection.staff.alerts import alert
from protection.staff.models import Staff


def announce(case: Case, change: ClientChange, actor: Anyone) -> None:
    """For a case that the caller holds. Staff need not be told what they did themselves."""
    if actor == Actor.CLIENT and case.client_change != change:
        case.client_change = change
        case.save(update_fields=["client_change"])
        alert(assignment.responsible(case), change.value, case.pk)


def mark_seen(case: Case, reader: Staff) -> None:
    """A supervisor who only looks in must not take it off the assignee's list."""
    if case.client_change and reader in assignment.responsible(case):
        Case.objects.filter(pk=case.pk, client_change=case.client_change).update(client_change="")
