"""Turns the client's photos into references, or says why one cannot be used."""

from collections.abc import Iterable
from functools import partial
from uuid import UUID

from cases.identity import photos
from cases.models import Case, Concern, Photo, PhotoReason, PhotoState
from matching import engine
from matching.models import Reference, Search
from matching.models.search import VECTOR_TYPE
from matching.search import calibrations, targets
from matching.search.interruptions import again_while_killed
from matching.vision.faces import references
from matching.vision.faces.calibration import Calibration, Sensitivity
from matching.vision.faces.gallery import Gallery
from matching.vision.faces.kinds.turn import view_of
from matching.vision.faces.references import Enrolled
from matching.vision.results import Failure, Portrait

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
        case_id=photo.case_id,
        photo=photo,
        model_id=model_id,
        embedding=embedding,
        crop=portrait.crop,
        packed_variants=portrait.variants and Reference.pack_variants(portrait.variants),
    )
    Photo.objects.filter(pk=photo.pk).update(view=view_of(portrait.face))


def _open_cases_photos(model_id: str) -> dict[UUID, list[Enrolled]]:
    rows = Reference.objects.filter(case__in=Case.objects.open(), model_id=model_id)
    return targets.enrolled_by_case(rows.exclude(photo__state=PhotoState.REJECTED))


def _gallery(everyone: dict[UUID, list[Enrolled]], calibration: Calibration) -> Gallery[UUID]:
    threshold = calibration.thresholds[Sensitivity.NORMAL]
    entries = (
        references.entry_for(case_id, own, calibration, threshold) for case_id, own in everyone.items()
    )
    return Gallery(calibration, entries)


def record(case: Case, inspected: Inspected) -> None:
    """The caller holds the case. A photo that no longer awaits its check is passed over."""
    # The lock also keeps two cases with one face from each missing the other.
    calibration = calibrations.current(Search.locked())
    everyone = _open_cases_photos(calibration.model_id)
    known = everyone.pop(case.pk, [])
    accepted: list[tuple[Photo, Portrait]] = []
    for photo in photos.awaiting_check(case).filter(pk__in=[photo.pk for photo in inspected]):
        result = inspected[photo]
        if isinstance(result, Failure):
            reason = result.code if result.code in PhotoReason.values else PhotoReason.UNREADABLE
            photos.record_check(photo, reason=reason)
        elif references.is_duplicate(result.vector, [each.vector for each in known], calibration):
            photos.record_check(photo, reason=PhotoReason.DUPLICATE)
        else:
            known.append(Enrolled.of(result.face, result.variants))
            accepted.append((photo, result))
    unlike = references.unlike_the_rest(known, calibration)
    others = _gallery(everyone, calibration)
    for position, (photo, portrait) in enumerate(accepted, start=len(known) - len(accepted)):
        concern = ""
        if others.match_faces([portrait.face]):
            concern = Concern.MATCHES_ANOTHER_CASE
        elif position in unlike:
            concern = Concern.UNLIKE_THE_REST
        store(photo, portrait, calibration.model_id)
        photos.record_check(photo, concern=concern)
