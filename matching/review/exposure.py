"""The organisation's limits on how long, and at how much, one person looks."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from matching.models import ReviewPolicy, Shift
from protection.audit import chain as audit
from protection.core.refusals import Forbidden
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

# A pause this long counts as a break.
BREAK = timedelta(minutes=5)


def _shift(staff: Staff) -> Shift:
    shift, _created = Shift.objects.select_for_update().get_or_create(staff=staff)
    now = timezone.now()
    if shift.day != timezone.localdate():
        shift.day, shift.revealed = timezone.localdate(), []
    if now - shift.last_active_at >= BREAK:
        shift.stretch_began_at = now
    shift.last_active_at = now
    return shift


@transaction.atomic
def note_activity(staff: Staff) -> int:
    """The minutes worked without a break, once a break is due; until then 0."""
    shift = _shift(staff)
    shift.save()
    minutes = (shift.last_active_at - shift.stretch_began_at) // timedelta(minutes=1)
    return minutes if 0 < ReviewPolicy.current().break_after_minutes <= minutes else 0


def count_reveal(picture: audit.AuditSubject, staff: Staff) -> None:
    """One picture counts once a day, however often it is opened."""
    shift = _shift(staff)
    if str(picture.pk) not in shift.revealed:
        if 0 < ReviewPolicy.current().reveals_a_day <= len(shift.revealed):
            detail = _(
                "You have reached today’s limit of whole pictures. You can still decide from the face."
            )
            raise Forbidden("exposure_limit", detail)
        shift.revealed.append(str(picture.pk))
    shift.save()


@transaction.atomic
def set_policy(*, break_after_minutes: int, reveals_a_day: int, actor: Staff) -> None:
    require_role(actor, Role.ADMIN)
    limits = {"break_after_minutes": break_after_minutes, "reveals_a_day": reveals_a_day}
    ReviewPolicy.objects.update_or_create(pk=1, defaults=limits)
    audit.record("review.policy_set", actor=actor, subject=None, case_id=None, **limits)
