"""A second person's approval of a picture or hash. Searching by one traces a person, just as a face does."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cases.access import changed, locked_for
from cases.models import Case, CaseState
from matching.models import Enrolment, Watched
from matching.search import calibrations, enrolment, targets
from matching.vision.copies import Keypoints, frames_from_bytes
from matching.vision.faces.gallery import Gallery
from matching.vision.results import Face
from matching.watchlist import watching
from protection.core.chunking import chunks
from protection.core.refusals import Conflict, Forbidden
from protection.staff.models import Staff
from protection.staff.roles import Role


def is_the_clients(entry: Watched, faces: Sequence[Face]) -> bool:
    """Whether a picked picture shows an approved reference's face, or repeats an approved picture."""
    if not entry.case.is_searchable:
        return False
    if faces and (calibration := calibrations.on_record()):
        own = targets.entries(list(Enrolment.objects.filter(case=entry.case_id)), calibration)
        if own and Gallery(calibration, own).match_faces(faces):
            return True
    keypoints = Keypoints.from_bytes(entry.keypoints) if entry.keypoints else None
    approved, frames = Watched.objects.in_use().filter(case=entry.case_id), frames_from_bytes(entry.frames)
    # A video must match a video: one known still, spliced in, says nothing of the rest.
    approved = approved.filter(is_video=True) if entry.is_video else approved
    return watching.original_of(approved, frames, is_video=entry.is_video, keypoints=keypoints) is not None


def unapproved(approver: Staff | None) -> QuerySet[Watched]:
    waiting = Watched.objects.to_approve()
    return waiting.exclude(added_by=approver) if approver else waiting


def start_searching(case: Case, entry_ids: list[UUID], _actor: Staff) -> None:
    """For a case that the caller holds."""
    for chunk in chunks(entry_ids):
        case.watched.filter(pk__in=chunk).update(waiting=False)
    enrolment.sync(case)


def _still_waiting(case: Case, entry_ids: Collection[UUID]) -> dict[UUID, UUID | None]:
    """Who added each. One that a colleague has dealt with meanwhile is passed over."""
    wanted, waiting = set(entry_ids), case.watched.to_approve().values_list("pk", "added_by")
    return {pk: added_by for pk, added_by in waiting if pk in wanted}


@transaction.atomic
def approve(case: Case, entry_ids: Collection[UUID], *, actor: Staff) -> int:
    case = locked_for(case, actor, Role.SUPERVISOR)
    if not case.is_working:
        raise case.wrong_state()
    if case.state != CaseState.ACTIVE:
        raise Conflict("approval_needed", _("The identity check and the search must be approved first."))
    chosen = _still_waiting(case, entry_ids)
    if actor.pk in chosen.values():
        detail = _("You added some of these, so a different supervisor must approve them.")
        raise Forbidden("second_person_needed", detail)
    if chosen:
        start_searching(case, list(chosen), actor)
        changed("watch_list.approved", case, actor, count=len(chosen))
    return len(chosen)


@transaction.atomic
def decline(case: Case, entry_ids: Collection[UUID], *, actor: Staff) -> int:
    """Takes them off the watch list. A picked picture stays a finding."""
    case = locked_for(case, actor, Role.SUPERVISOR)
    chosen = _still_waiting(case, entry_ids)
    for chunk in chunks(chosen):
        case.watched.filter(pk__in=chunk).delete()
    if chosen:
        changed("watch_list.declined", case, actor, count=len(chosen))
    return len(chosen)
