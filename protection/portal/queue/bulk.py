"""Acting on the ticked rows. Each goes through the function for one, and a refusal stops no other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.http import Http404
from django.utils.translation import gettext as _

from cases.access import locked_for
from cases.casework import notes
from cases.models import Case, Reminder
from cases.team import assignment
from protection.core.refusals import Refused
from protection.staff.models import Staff
from protection.staff.roles import Role
from takedowns.models import Notice
from takedowns.notices import bulk_drafting, mailing

Ticks = dict[str, set[UUID]]


@dataclass
class BulkResult:
    done: int = 0
    # The reference of each case or notice that was refused, and why.
    refused: list[tuple[str, str]] = field(default_factory=list)

    def attempt(self, reference: str, act: Callable[..., object], *arguments: object, actor: Staff) -> None:
        try:
            act(*arguments, actor=actor)
        except Refused as refusal:
            self.refused.append((reference, refusal.detail))
        except Http404:
            self.refused.append((reference, _("It no longer exists.")))
        else:
            self.done += 1


def _ids(ticks: Ticks, *kinds: str) -> set[UUID]:
    return set().union(*(ticks.get(kind, ()) for kind in kinds))


def _notices(ticks: Ticks, actor: Staff, *kinds: str) -> Iterable[Notice]:
    return Notice.objects.visible_to(actor).filter(pk__in=_ids(ticks, *kinds))


def draft(ticks: Ticks, *, actor: Staff) -> BulkResult:
    result = BulkResult()
    for case in Case.objects.visible_to(actor).filter(pk__in=_ids(ticks, "backlog")):
        result.attempt(case.reference, bulk_drafting.start, case, actor=actor)
    return result


def send(ticks: Ticks, *, actor: Staff) -> BulkResult:
    result = BulkResult()
    for notice in _notices(ticks, actor, "approved"):
        result.attempt(notice.reference, mailing.send, notice, actor=actor)
    return result


def finish(ticks: Ticks, *, actor: Staff) -> BulkResult:
    result = BulkResult()
    due = Reminder.objects.filter(pk__in=_ids(ticks, "reminder"), case__in=Case.objects.visible_to(actor))
    for reminder in due.select_related("case"):
        result.attempt(reminder.case.reference, notes.finish, reminder, actor=actor)
    return result


@transaction.atomic
def _join(case: Case, colleague: Staff, *, actor: Staff) -> None:
    # Locked first, so that a colleague's change of the assignees is not written over.
    present = set(locked_for(case, actor).assignees.all())
    if colleague not in present:
        assignment.assign(
            case, [colleague, *(one for one in present if one.has_role(Role.CASEWORKER))], actor=actor
        )


def assign(ticks: Ticks, colleague: Staff, *, actor: Staff) -> BulkResult:
    """Adds the colleague to the case of each row. Nobody is taken off it."""
    of_rows = (
        Q(pk__in=_ids(ticks, "case", "backlog"))
        | Q(pk__in=Notice.objects.filter(pk__in=_ids(ticks, "notice", "approved")).values("case"))
        | Q(pk__in=Reminder.objects.filter(pk__in=_ids(ticks, "reminder")).values("case"))
    )
    result = BulkResult()
    for case in Case.objects.visible_to(actor).filter(of_rows):
        result.attempt(case.reference, _join, case, colleague, actor=actor)
    return result
