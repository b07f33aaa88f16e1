"""Turns the client's photos into references, or says why one cannot be used."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from uuid import UUID

from cases.identity import photos
from cases.models import Case, Concern, Photo, PhotoReason, PhotoState
from matching import engine
from matching.models import Reference, Search
from matching.models.search import VECTOR_TYPE
from matching.search import calibrations
from matching.search.interruptions import again_while_killed
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.gallery import Gallery, GalleryEntry
from matching.vision.results import Failure, Portrait, Vector
from protection.vault import keys

Inspected = dict[Photo, Portrait | Failure]


def inspect(chosen: Iterable[Photo]) -> Inspected:
    """The slow part, for outside any transaction."""
    analyser = engine.analyser()
    return {
        photo: again_while_killed(partial(analyser.inspect_portrait, photos.read(photo))) for photo in chosen
    }


def store(photo: Photo, portrait: Portrait, model_id: str) -> None:
    Reference.objects.filter(photo=photo).delete()
    embedding = portrait.vector.astype(VECTOR_TYPE).tobytes()
    Reference.objects.create(
        case_id=photo.case_id, photo=photo, model_id=model_id, embedding=embedding, crop=portrait.crop
    )


def _open_cases_vectors(model_id: str) -> dict[UUID, list[Vector]]:
    rows = Reference.objects.filter(case__in=Case.objects.open(), model_id=model_id)
    found = list(rows.exclude(photo__state=PhotoState.REJECTED).defer("crop"))
    keys.preload(row.case_id for row in found)
    vectors: dict[UUID, list[Vector]] = defaultdict(list)
    for row in found:
        vectors[row.case_id].append(row.vector)
    return vectors


def _gallery(vectors: dict[UUID, list[Vector]], calibration: Calibration) -> Gallery[UUID]:
    threshold = calibration.thresholds[Sensitivity.NORMAL]
    looks = {case_id: references.combine(own, calibration) for case_id, own in vectors.items()}
    return Gallery(calibration, [GalleryEntry(case_id, own, threshold) for case_id, own in looks.items()])


def record(case: Case, inspected: Inspected) -> None:
    """The caller holds the case. A photo that no longer awaits its check is passed over."""
    # The lock also keeps two cases with one face from each missing the other.
    calibration = calibrations.current(Search.locked())
    everyone = _open_cases_vectors(calibration.model_id)
    known = everyone.pop(case.pk, [])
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
    others = _gallery(everyone, calibration)
    for position, (photo, portrait) in enumerate(accepted, start=len(known) - len(accepted)):
        concern = ""
        if others.match([portrait.vector]):
            concern = Concern.MATCHES_ANOTHER_CASE
        elif position in unlike:
            concern = Concern.UNLIKE_THE_REST
        store(photo, portrait, calibration.model_id)
        photos.record_check(photo, concern=concern)
