"""An intake form between its steps: encrypted under a key of its own, and soon forgotten."""

import uuid
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.identity import photos
from cases.models import Draft
from cases.privacy import erasure
from protection.core.refusals import Conflict, Refused
from protection.vault import files, keys

# Time to look for photos or take a breath, yet short for a phone that somebody else may pick up.
LIFETIME = timedelta(hours=2)
# Anybody can start a draft, so it holds less than a case does.
MAX_PHOTOS = 10


@dataclass(frozen=True)
class Answers:
    """Stored as JSON. Every field has a default, so a draft outlives an upgrade that adds one."""

    age_in_doubt: bool = False
    threatened: bool | None = None
    # Threatened, and so not asked for addresses.
    nothing_posted: bool = False
    story: str = ""
    urls: list[str] = field(default_factory=list)
    display_name: str = ""
    reach: str = ""
    contact: str = ""
    # Where to send the neutral mail, if they want it.
    mail_to: str = ""
    # The id of each wording that was agreed to, by kind. None until that step has been seen.
    consents: dict[str, int] | None = None
    signature: str = ""
    authority_wording: int | None = None
    photos: list[str] = field(default_factory=list)


def answers(draft: Draft) -> Answers:
    return Answers(**draft.answers)


def find(draft_id: str | None) -> Draft | None:
    return Draft.objects.filter(pk=draft_id, expires_at__gt=timezone.now()).first() if draft_id else None


def expired() -> QuerySet[Draft]:
    return Draft.objects.filter(expires_at__lte=timezone.now())


def locked(draft: Draft) -> Draft:
    if found := Draft.objects.select_for_update().filter(pk=draft.pk, expires_at__gt=timezone.now()).first():
        return found
    raise Conflict("draft_gone", _("This form has already been sent, or has expired."))


@transaction.atomic
def start(*, age_in_doubt: bool) -> Draft:
    """Only for somebody who has said that they are an adult."""
    draft_id = uuid.uuid4()
    keys.create(draft_id)
    first = asdict(Answers(age_in_doubt=age_in_doubt))
    return Draft.objects.create(id=draft_id, answers=first, expires_at=timezone.now() + LIFETIME)


@transaction.atomic
def update(draft: Draft, **changes: Any) -> None:
    draft.answers = asdict(replace(answers(locked(draft)), **changes))
    draft.expires_at = timezone.now() + LIFETIME
    draft.save()


def add_photo(draft: Draft, upload: bytes) -> None:
    jpeg = photos.clean(upload)
    with transaction.atomic():
        held = answers(locked(draft)).photos
        if len(held) >= MAX_PHOTOS:
            raise Refused(
                "too_many_photos", _("You can add up to %(count)d photos here.") % {"count": MAX_PHOTOS}
            )
        update(draft, photos=[*held, files.put(draft.pk, photos.LABEL, jpeg)])


@transaction.atomic
def remove_photos(draft: Draft) -> None:
    for name in answers(locked(draft)).photos:
        files.delete(draft.pk, name)
    update(draft, photos=[])


@transaction.atomic
def discard(draft_id: UUID) -> None:
    # If there is no row the form was sent, and the key now belongs to a case.
    if Draft.objects.filter(pk=draft_id).delete()[0]:
        erasure.destroy_key_and_files(draft_id)
