"""A pack needs the client's specific consent or a legal order, and two members of staff."""

from datetime import timedelta

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed, locked_for
from cases.models import Case, Threat
from protection.core.refusals import Conflict, Forbidden, Refused
from protection.staff.models import Staff
from takedowns.models import Pack, PackBasis

VALID_FOR = timedelta(days=7)


@transaction.atomic
def request(
    case: Case, receiver: str, basis: str, basis_note: str, with_imagery: bool = False, *, actor: Staff
) -> Pack:
    case = locked_for(case, actor)
    if basis not in PackBasis.values or not (receiver.strip() and basis_note.strip()):
        detail = _("Say who receives the pack, and record the client’s consent to it or the legal order.")
        raise Refused("basis_needed", detail)
    if not (case.findings.standing().exists() or Threat.objects.filter(case=case).exists()):
        raise Conflict("no_findings", _("This case has no finding or recorded threat to put into a pack."))
    pack = case.packs.create(
        receiver=receiver, basis=basis, basis_note=basis_note, with_imagery=with_imagery, requested_by=actor
    )
    changed("pack.requested", case, actor, pack, basis=basis, imagery=with_imagery)
    return pack


def _locked(pack: Pack, actor: Staff) -> Pack:
    return get_object_or_404(locked_for(pack.case, actor).packs, pk=pack.pk)


@transaction.atomic
def approve(pack: Pack, *, actor: Staff) -> Pack:
    pack = _locked(pack, actor)
    if pack.approved_by_id:
        raise Conflict("already_approved", _("This pack has already been approved."))
    if pack.requested_by_id == actor.pk:
        raise Forbidden("second_person_needed", _("You asked for this pack, so a colleague must approve it."))
    pack.approved_by, pack.approved_at = actor, timezone.now()
    pack.expires_at = pack.approved_at + VALID_FOR
    pack.save()
    changed("pack.approved", pack.case, actor, pack)
    return pack


@transaction.atomic
def revoke(pack: Pack, *, actor: Staff) -> None:
    """An approved pack stays on record, since it may have been handed over."""
    pack = _locked(pack, actor)
    rows = Pack.objects.filter(pk=pack.pk)
    if pack.approved_by_id:
        rows.update(expires_at=timezone.now())
    else:
        rows.delete()
    changed("pack.revoked", pack.case, actor, pack)


def require_valid(pack: Pack, actor: Staff) -> Pack:
    """A fresh copy, with its case locked."""
    pack = _locked(pack, actor)
    if not pack.approved_by_id:
        raise Forbidden("second_person_needed", _("A colleague must approve this pack first."))
    if pack.is_expired:
        raise Conflict("expired", _("The permission for this pack has ended. Ask for a new one."))
    return pack
