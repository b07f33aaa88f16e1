"""Photos of the client's face, from upload to use."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import Anyone, changed, locked_for, locked_for_review, note_read, refuse_under_hold
from cases.models import Case, CaseState, Concern, ConsentKind, Photo, PhotoReason, PhotoState, PhotoView
from protection.audit.chain import Actor
from protection.core.refusals import Refused
from protection.jobs import ledger
from protection.jobs.models import Priority
from protection.staff.models import Staff
from protection.vault import files

LABEL = "photo"
# Far more than matching gains from; it bounds what one receipt code can store.
MAX_PHOTOS = 50


def clean(upload: bytes) -> bytes:
    """Call it outside any transaction."""
    (cleaned,) = hooks.clean_photo(upload)
    if isinstance(cleaned, bytes):
        return cleaned
    causes = {
        "file_too_large": _("The file is over 30 MB. Choose a smaller one."),
        "too_many_pixels": _("The picture is over 100 megapixels. Choose a smaller one."),
        "not_an_image": _("The file is not an image. Choose a JPEG, PNG, HEIC or WebP photo."),
        "unsupported_format": _(
            "This kind of file is not supported. Choose a JPEG, PNG, HEIC or WebP photo."
        ),
        "extreme_shape": _("The picture is too long and thin to be a photo. Choose another one."),
    }
    damaged = _("The image could not be read, and may be damaged. Choose another one.")
    raise Refused(cleaned, causes.get(cleaned, damaged))


def read(photo: Photo) -> bytes:
    return files.get(photo.case_id, LABEL, photo.file)


def view(photo: Photo, *, actor: Staff) -> bytes:
    note_read("photo.viewed", photo.case, actor, photo)
    return read(photo)


def _store(case: Case, jpeg: bytes, **fields: object) -> Photo:
    if not case.is_open:
        raise case.wrong_state()
    if case.photos.count() >= MAX_PHOTOS:
        detail = _("A case can hold %(count)d photos. Remove one before adding another.")
        raise Refused("too_many_photos", detail % {"count": MAX_PHOTOS})
    return case.photos.create(file=files.put(case.pk, LABEL, jpeg), **fields)


def add(case: Case, upload: bytes, *, actor: Anyone) -> Photo:
    """The photo waits, unanalysed, until an identity check covers it."""
    jpeg = clean(upload)
    with transaction.atomic():
        case = locked_for(case, actor)
        photo = _store(case, jpeg)
        changed("photo.added", case, actor, photo)
    return photo


@transaction.atomic
def propose(case: Case, jpeg: bytes, *, actor: Staff) -> Photo:
    """Offers the face in a confirmed candidate as a reference. Somebody else must approve it."""
    case = locked_for_review(case, actor)
    if case.look_alike:
        # One mistaken confirmation would start a search for the twin.
        raise Refused("look_alike", _("This client has a look-alike, so only their own photos are used."))
    if case.state != CaseState.ACTIVE:
        raise case.wrong_state()
    photo = _store(case, jpeg, from_candidate=True, verified_by=actor)
    queue_checks(case)
    changed("photo.proposed", case, actor, photo)
    return photo


@transaction.atomic
def remove(photo: Photo, *, actor: Anyone) -> None:
    case = locked_for(photo.case, actor)
    refuse_under_hold(case)
    if Photo.objects.filter(pk=photo.pk).delete()[0]:
        files.delete(case.pk, photo.file)
        hooks.search_changed(case)
        changed("photo.removed", case, actor, photo)


def unattested(case: Case) -> QuerySet[Photo]:
    return case.photos.filter(verified_by=None)


def awaiting_check(case: Case) -> QuerySet[Photo]:
    """The only photos that may be analysed: vouched for in an identity check, with consent to search."""
    allowed = Case.objects.working().consenting(ConsentKind.SEARCH)
    return case.photos.filter(case__in=allowed, state=PhotoState.WAITING, verified_by__isnull=False)


def queue_checks(case: Case) -> None:
    if awaiting_check(case).exists():
        ledger.enqueue("matching.check_photos", priority=Priority.URGENT, case_id=case.pk)


@transaction.atomic
def record_check(photo: Photo, *, reason: str = "", concern: str = "") -> None:
    """With no reason the photo is accepted. A photo that no longer awaits a check is left as it is."""
    case = photo.case.locked()
    outcome = {
        "state": PhotoState.REJECTED if reason else PhotoState.ACCEPTED,
        "reason": reason and PhotoReason(reason).value,
        "concern": concern and Concern(concern).value,
    }
    if awaiting_check(case).filter(pk=photo.pk).update(**outcome):
        photo.refresh_from_db(fields=list(outcome))
        changed("photo.checked", case, Actor.SYSTEM, photo, reason=reason, concern=concern)


def awaiting_approval(case: Case) -> QuerySet[Photo]:
    return case.photos.filter(state=PhotoState.ACCEPTED, approved_by=None)


def usable(case: Case) -> QuerySet[Photo]:
    return case.photos.filter(state=PhotoState.ACCEPTED, approved_by__isnull=False)


def lacking_views(case: Case) -> list[PhotoView]:
    """Those that no photo shows which passed its check. One whose view is not known counts as frontal."""
    views = case.photos.filter(state=PhotoState.ACCEPTED).values_list("view", flat=True)
    held = {view or PhotoView.FRONT for view in views}
    return [view for view in PhotoView if view not in held]
