"""The client's signed authority to act. Withdrawing the consent to removal requests revokes it."""

from django.db import transaction
from django.utils import timezone

from cases import wordings
from cases.access import Anyone, changed, locked_for, staff_or_none
from cases.models import Authority, Case, ConsentText


def current(case: Case) -> Authority | None:
    return case.authorities.filter(revoked_at=None).select_related("wording").first()


@transaction.atomic
def sign(case: Case, name: str, *, actor: Anyone, wording: ConsentText | None = None) -> Authority:
    """A member of staff as the actor is the witness of a signature made in front of them."""
    case = locked_for(case, actor)
    if not case.is_open:
        raise case.wrong_state()
    case.authorities.filter(revoked_at=None).update(revoked_at=timezone.now())
    authority = case.authorities.create(
        signed_name=name,
        wording=wording or wordings.current(wordings.AUTHORITY, case.language),
        witnessed_by=staff_or_none(actor),
    )
    changed("authority.signed", case, actor, authority, version=authority.wording.version)
    return authority
