"""The identity check, and its approval by a second person."""

import hashlib
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import changed, locked_for
from cases.identity import photos, term_approval
from cases.models import Case, CaseState, Concern, ConsentKind, Photo, PhotoReason, PhotoState
from cases.models.case import AgeBasis, CheckMethod
from protection.core.refusals import Conflict, Forbidden, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role


@transaction.atomic
def verify(
    case: Case,
    method: CheckMethod,
    *,
    actor: Staff,
    age_basis: AgeBasis | None = None,
    photo_ids: Collection[UUID] | None = None,
) -> Case:
    """Attests that the actor saw the client live and alone, and that each photo shows them as an adult.

    `photo_ids` are the photos that were on the screen: one uploaded meanwhile is not vouched for.
    """
    case = locked_for(case, actor)
    if not case.is_working:
        raise case.wrong_state()
    seen = photos.unattested(case)
    if photo_ids is not None:
        seen = seen.filter(pk__in=photo_ids)
    covered = list(seen.values_list("pk", flat=True))
    seen.update(verified_by=actor)
    case.verified_by, case.verified_at = actor, timezone.now()
    case.check_method, case.age_basis = CheckMethod(method), age_basis or ""
    case.save(update_fields=["verified_by", "verified_at", "check_method", "age_basis"])
    if case.state == CaseState.OPEN:
        case.move_to(CaseState.VERIFIED)
    photos.queue_checks(case)
    changed("case.verified", case, actor, method=method, age_basis=case.age_basis, photos=covered)
    return case


def _second_person_needed() -> Forbidden:
    # One insider must not be able to enrol somebody else's face.
    detail = _("You recorded this check, so a different supervisor must approve it, from their own account.")
    return Forbidden("second_person_needed", detail)


def _choose(case: Case, actor: Staff, photo_ids: Collection[UUID] | None) -> list[Photo]:
    waiting = list(photos.awaiting_approval(case))
    if photo_ids is not None:
        if set(photo_ids) - {photo.pk for photo in waiting}:
            raise Refused("unknown_photo", _("One of these photos is not waiting for approval in this case."))
        waiting = [photo for photo in waiting if photo.pk in photo_ids]
    if not waiting:
        raise Conflict("no_accepted_photo", _("Approval needs at least one photo that passed the checks."))
    chosen = [photo for photo in waiting if photo.verified_by_id != actor.pk]
    if not chosen or (photo_ids is not None and chosen != waiting):
        raise _second_person_needed()
    if photo_ids is None:
        chosen = [photo for photo in chosen if photo.concern != Concern.MATCHES_ANOTHER_CASE]
    if not chosen:
        detail = _("Every photo matches the client of another case. To use one anyway, name it in “photos”.")
        raise Conflict("matches_another_case", detail)
    return chosen


def unapproved_watch_list(case: Case, approver: Staff | None = None) -> list[UUID]:
    """The pictures and hashes that wait for a second person, without those that `approver` added."""
    lists = hooks.unapproved_watch_lists(approver)
    return sorted(pk for rows in lists for pk in rows.filter(case=case).values_list("pk", flat=True))


def digest(ids: Collection[UUID]) -> str:
    return hashlib.sha256(b"".join(each.bytes for each in sorted(ids))).hexdigest()


@transaction.atomic
def approve(
    case: Case,
    *,
    actor: Staff,
    photo_ids: Collection[UUID] | None = None,
    leave_out: Collection[UUID] = (),
    without_photos: bool = False,
    seen: str | None = None,
    term_ids: Collection[int] | None = None,
) -> Case:
    """Starts the search, or adds later photos to it.

    Without `photo_ids` it takes every accepted photo, except any that matches another case. With
    `without_photos` it takes none, and only copies and terms are searched for. The first approval also covers
    what colleagues have put on the watch list by then. `seen` is the `digest` of that list as it was shown.
    Without `term_ids` it takes the new terms that colleagues asked for, unless it only adds named photos.
    """
    case = locked_for(case, actor, Role.SUPERVISOR)
    if not case.is_working:
        raise case.wrong_state()
    if case.state == CaseState.OPEN:
        raise Conflict("identity_check_needed", _("A colleague must record the identity check first."))
    if case.state == CaseState.VERIFIED and case.verified_by_id == actor.pk:
        raise _second_person_needed()
    if not case.has_consent(ConsentKind.SEARCH):
        raise Conflict("consent_needed", _("The client has not consented to a search."))
    if without_photos and photo_ids:
        raise Refused("photos_named", _("Name photos, or approve without photos, but not both."))
    is_first = case.state == CaseState.VERIFIED
    if term_ids is None:
        new = term_approval.waiting().filter(case=case, suspended=False)
        covered = new.exclude(requested_by=actor) if is_first or photo_ids is None else new.none()
        term_ids = list(covered.values_list("pk", flat=True))
        if not is_first and photo_ids is None and new and not photos.awaiting_approval(case).exists():
            if not term_ids:
                raise term_approval.second_person_needed()
            without_photos = True
    terms = term_approval.start_searching(case, term_ids, actor)
    chosen = [] if without_photos else [photo.pk for photo in _choose(case, actor, photo_ids)]
    case.photos.filter(pk__in=chosen).update(approved_by=actor)
    left_out, listed = _leave_out(case, leave_out), []
    if is_first:
        case.approved_by, case.approved_at = actor, timezone.now()
        case.save(update_fields=["approved_by", "approved_at"])
        case.move_to(CaseState.ACTIVE)
        listed = unapproved_watch_list(case, actor)
        if seen is not None and seen != digest(listed):
            detail = _("The watch list has changed since you read this page. Read it again, then approve.")
            raise Conflict("list_changed", detail)
        hooks.watch_list_approved(case, listed, actor)
    hooks.search_changed(case)
    changed("case.approved", case, actor, photos=chosen, left_out=left_out, watched=len(listed), terms=terms)
    return case


def _leave_out(case: Case, photo_ids: Collection[UUID]) -> int:
    waiting = photos.awaiting_approval(case).filter(pk__in=photo_ids)
    return waiting.update(state=PhotoState.REJECTED, reason=PhotoReason.LEFT_OUT)


@transaction.atomic
def decline(case: Case, photo_ids: Collection[UUID], *, actor: Staff) -> None:
    """Leaves these photos out, and approves nothing."""
    case = locked_for(case, actor, Role.SUPERVISOR)
    if count := _leave_out(case, photo_ids):
        hooks.search_changed(case)
        changed("photo.left_out", case, actor, left_out=count)
