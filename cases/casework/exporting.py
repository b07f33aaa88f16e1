"""Reading much of a case for a download, without keeping every other writer waiting meanwhile."""

from collections.abc import Callable
from typing import TypeVar

from django.db import transaction
from django.db.models import Max, Q
from django.http import Http404
from django.utils.translation import gettext as _

from cases.access import locked_for
from cases.models import Case
from protection.audit.models import Entry
from protection.core.refusals import Conflict
from protection.staff.models import Staff
from protection.vault.keys import KeyDestroyed

T = TypeVar("T")

ATTEMPTS = 3
# A stop in any case may reach this one.
_STOPS = ("minor.stopped", "minor.widened")
# After these, something that was read may no longer leave.
_RESTRICTIONS = (
    *("case.paused", "case.closed", "case.withdrawn", "erasure.requested"),
    *("consent.withdrawn", "consent.expired", "finding.retracted", "candidate.undone"),
    *("notice.cancelled", "notice.drafted", "notices.held"),
)


def _restricted_since(case: Case, sequence: int) -> bool:
    later = Entry.objects.filter(sequence__gt=sequence)
    return later.filter(Q(action__in=_STOPS) | Q(action__in=_RESTRICTIONS, case_id=case.pk)).exists()


def read_and_record(
    case: Case, actor: Staff, read: Callable[[Case], T], record: Callable[[Case, T], None]
) -> T:
    """`read` runs outside any transaction, and again if a stop or a withdrawal overtook it.

    `record` runs with the case locked, and writes the audit entry.
    """
    for _attempt in range(ATTEMPTS):
        with transaction.atomic():
            case = locked_for(case, actor)
            sequence = Entry.objects.aggregate(last=Max("sequence"))["last"] or 0
        try:
            result = read(case)
        except KeyDestroyed:
            raise Http404 from None
        with transaction.atomic():
            case = locked_for(case, actor)
            if not _restricted_since(case, sequence):
                record(case, result)
                return result
    raise Conflict("try_again", _("The case changed while the file was being made. Try again."))
