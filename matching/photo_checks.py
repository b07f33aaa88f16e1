"""Turns the client's photos into references, or says why one cannot be used."""

from collections.abc import Iterable

from django.db.models import QuerySet

from cases import photos
from cases.models import Case, Concern, Photo, PhotoReason
from matching import calibrations
from matching.models import Reference, Search
from matching.models.search import VECTOR_TYPE
from matching.vision import references
from matching.vision.calibration import Calibration, Sensitivity
from matching.vision.gallery import Entry, Gallery
from matching.vision.results import Failure, Portrait, Vector
from protection import engine
from protection.vault import keys

Inspected = dict[Photo, Portrait | Failure]


def inspect(chosen: Iterable[Photo]) -> Inspected:
    """The slow part, for outside any transaction."""
    return {photo: engine.analyser().inspect_portrait(photos.read(photo)) for photo in chosen}


def store(photo: Photo, portrait: Portrait, model_id: str) -> None:
    Reference.objects.filter(photo=photo).delete()
    embedding = portrait.vector.astype(VECTOR_TYPE).tobytes()
    Reference.objects.create(
        case_id=photo.case_id, photo=photo, model_id=model_id, embedding=embedding, crop=portrait.crop
    )


def _vectors(rows: QuerySet[Reference], calibration: Calibration) -> list[Vector]:
    found = list(rows.filter(model_id=calibration.model_id).exclude(photo__state="rejected").defer("crop"))
    keys.preload(row.case_id for row in found)
    return [row.vector for row in found]


def _other_clients(case: Case, calibration: Calibration) -> Gallery[int]:
    rows = Reference.objects.filter(case__in=Case.objects.open()).exclude(case=case)
    threshold = calibration.thresholds[Sensitivity.STRICT]
    return Gallery(calibration, [Entry(0, _vectors(rows, calibration), threshold)])


def record(case: Case, inspected: Inspected) -> None:
    """The caller holds the case. A photo that no longer awaits its check is passed over."""
    # The lock also keeps two cases with one face from each missing the other.
    calibration = calibrations.current(Search.locked())
    known = _vectors(case.references.all(), calibration)
    accepted: list[tuple[Photo, Portrait]] = []
    for photo in photos.awaiting_check(case).filter(pk__in=[photo.pk for photo in inspected]):
        result = inspected[photo]
        if isinstance(result, Failure):
            reason = result.code if result.code in PhotoReason.values else PhotoReason.UNREADABLE
            photos.record_check(photo, reason=reason)
        elif references.is_duplicate(result.vector, known, calibration):
            photos.record_check(photo, reason=PhotoReason.DUPLICATE)
        else:
            known.append(result.vector)
            accepted.append((photo, result))
    unlike = references.outliers(known, calibration)
    others = _other_clients(case, calibration)
    for position, (photo, portrait) in enumerate(accepted, start=len(known) - len(accepted)):
        concern = ""
        if others.match([portrait.vector]):
            concern = Concern.MATCHES_ANOTHER_CASE
        elif position in unlike:
            concern = Concern.UNLIKE_THE_REST
        store(photo, portrait, calibration.model_id)
        photos.record_check(photo, concern=concern)
