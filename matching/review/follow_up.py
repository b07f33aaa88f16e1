"""What may follow from a candidate: asking the client about it, or searching with its face."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import locked_for
from cases.identity import photos
from cases.models import CaseState, Photo, PhotoState, PhotoView
from matching import hooks
from matching.models import Candidate, CandidateState, ClientAnswer
from matching.review import decisions, pictures, viewing
from protection.core.refusals import Conflict
from protection.staff.models import Staff


def _for_the_client(candidate: Candidate, actor: Staff) -> Candidate:
    locked_for(candidate.case, actor)  # a reviewer never meets the client
    candidate = decisions.locked(candidate, actor)
    decisions.refuse_if_stopped(candidate)
    if candidate.case.verified_at is None:
        # Otherwise anyone could learn where somebody else's pictures are by posing as a client.
        raise Conflict(
            "identity_check_needed", _("Results are shown only after the client’s identity check.")
        )
    if not viewing.may_show(candidate):
        raise viewing.nothing_to_show()
    return candidate


@transaction.atomic
def show_to_client(candidate: Candidate, *, actor: Staff) -> None:
    """Puts on record that this result is about to be shown."""
    decisions.announce("candidate.shown_to_client", _for_the_client(candidate, actor), actor)


@transaction.atomic
def record_answer(candidate: Candidate, *, is_me: bool | None, consented: bool | None, actor: Staff) -> None:
    """The answer informs the decision, which stays with staff. It replaces any earlier one."""
    candidate = _for_the_client(candidate, actor)
    answer = {"is_me": is_me, "consented": consented, "asked_by": actor, "asked_at": timezone.now()}
    ClientAnswer.objects.update_or_create(candidate=candidate, defaults=answer)
    if is_me:
        hooks.client_confirmed(candidate.case, candidate.pk)
    else:
        hooks.client_unconfirmed(candidate.case, candidate.pk)
    decisions.announce("candidate.client_answered", candidate, actor)


@transaction.atomic
def promote(candidate: Candidate, *, actor: Staff) -> Photo:
    """Proposes the face as a reference. It is checked like any photo, and a second person approves it."""
    candidate = decisions.locked(candidate, actor)
    if candidate.state != CandidateState.CONFIRMED or not candidate.crop_file:
        raise Conflict("not_confirmed", _("Only the face in a confirmed candidate can become a reference."))
    if candidate.promoted_to_id:
        raise Conflict("already_promoted", _("This face has already been proposed as a reference."))
    photo = photos.propose(candidate.case, pictures.crop(candidate), actor=actor)
    candidate.promoted_to = photo
    candidate.save(update_fields=["promoted_to"])
    return photo


def lacking_view(candidate: Candidate) -> PhotoView | None:
    """How a confirmed candidate's face is turned, if no reference is, and none is on its way."""
    case, is_new = (
        candidate.case,
        candidate.state == CandidateState.CONFIRMED and not candidate.promoted_to_id,
    )
    if (
        not (is_new and candidate.view and candidate.crop_file)
        or case.look_alike
        or case.state != CaseState.ACTIVE
    ):
        return None
    proposed = case.candidates.filter(view=candidate.view, promoted_to__state=PhotoState.WAITING)
    is_lacking = candidate.view in photos.lacking_views(case) and not proposed.exists()
    return PhotoView(candidate.view) if is_lacking else None


def denied_by_client(case_id: UUID) -> set[UUID]:
    """The candidates of which the client said that it is not them."""
    return set(ClientAnswer.objects.filter(candidate__case=case_id, is_me=False).values_list("pk", flat=True))
