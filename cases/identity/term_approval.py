"""A second person's approval of a term. Searching by a name traces a person, just as a face does."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import changed, locked_for
from cases.models import Case, CaseState, ConsentKind, Term
from cases.models.casework import TERM_WAITS
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Forbidden
from protection.staff.models import Staff
from protection.staff.roles import Role

_ASKED = Q(search=True, requested_by__isnull=False)


def waiting(approver: Staff | None = None) -> QuerySet[Term]:
    """Those that are new or suspended, without any that `approver` asked for."""
    rows = Term.objects.filter(TERM_WAITS, _ASKED)
    return rows.exclude(requested_by=approver) if approver else rows


def approved(case: Case) -> QuerySet[Term]:
    return case.terms.filter(_ASKED, approved_by__isnull=False, suspended=False)


def second_person_needed() -> Forbidden:
    detail = _("You asked for the search by these terms, so a different supervisor must approve it.")
    return Forbidden("second_person_needed", detail)


def start_searching(case: Case, term_ids: Collection[int], actor: Staff) -> int:
    """For a case that the caller holds. A term that no longer waits is passed over."""
    chosen = waiting().filter(case=case, pk__in=term_ids)
    if chosen.filter(requested_by=actor).exists():
        raise second_person_needed()
    return chosen.update(approved_by=actor, approved_at=timezone.now(), suspended=False)


@transaction.atomic
def approve(case: Case, term_ids: Collection[int], *, actor: Staff) -> int:
    case = locked_for(case, actor, Role.SUPERVISOR)
    if not case.is_working:
        raise case.wrong_state()
    if case.state != CaseState.ACTIVE:
        raise Conflict("approval_needed", _("The identity check and the search must be approved first."))
    if not case.has_consent(ConsentKind.SEARCH):
        raise Conflict("consent_needed", _("The client has not consented to a search."))
    if count := start_searching(case, term_ids, actor):
        hooks.search_changed(case)
        changed("terms.approved", case, actor, terms=count)
    return count


@transaction.atomic
def decline(case: Case, term_ids: Collection[int], *, actor: Staff) -> int:
    """They go on marking findings."""
    case = locked_for(case, actor, Role.SUPERVISOR)
    chosen = waiting().filter(case=case, pk__in=term_ids)
    if count := chosen.update(search=False, requested_by=None, approved_by=None, suspended=False):
        changed("terms.declined", case, actor, terms=count)
    return count


def suspend(case: Case, term_id: int) -> None:
    """For a case that the caller holds."""
    if approved(case).filter(pk=term_id).update(suspended=True):
        hooks.search_changed(case)
        changed("terms.suspended", case, Actor.SYSTEM, term=term_id)
