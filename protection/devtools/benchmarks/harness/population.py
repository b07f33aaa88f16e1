"""Made-up clients for benchmarks, written straight to the database: enrolling thousands would take hours."""

from django.conf import settings
from django.utils import timezone

from cases.casework import lifecycle
from cases.models import Case, CaseState, Photo, PhotoState
from matching.models import Reference, Search
from matching.models.search import VECTOR_TYPE
from matching.search import enrolment
from matching.vision.faces.kinds.covers import ON_REFERENCES
from matching.vision.results import Variants, Vector
from protection.devtools.demo.setup import CONSENTS
from protection.staff.models import Staff


def client(caseworker: Staff, supervisor: Staff, vector: Vector, crop: bytes = b"") -> Case:
    """An approved case with one reference. Call it in a transaction."""
    if not settings.PRACTICE:
        # It passes over the identity check and the second person.
        raise RuntimeError("Made-up clients belong in a practice installation.")
    case = lifecycle.register("Practice client", adult=True, consents=CONSENTS, actor=caseworker)
    case.state, case.verified_by, case.approved_by = CaseState.ACTIVE, caseworker, supervisor
    case.verified_at = case.approved_at = timezone.now()
    case.save()
    photo = Photo.objects.create(
        case=case, state=PhotoState.ACCEPTED, verified_by=caseworker, approved_by=supervisor
    )
    embedding = vector.astype(VECTOR_TYPE).tobytes()
    variants = Reference.pack_variants(Variants(vector, (vector,) * len(ON_REFERENCES)))
    model_id = Search.current().model_id
    Reference.objects.create(
        case=case, photo=photo, model_id=model_id, embedding=embedding, crop=crop, packed_variants=variants
    )
    enrolment.sync(case)
    return case
