"""Keeps what is searched for in step with each case's state, consent, photos and terms."""

from django.db import transaction
from django.db.models import QuerySet

from cases.access import changed, locked_for
from cases.consent import consents
from cases.identity import photos, term_approval
from cases.models import Case, CaseState, ConsentKind, Photo, PhotoState
from cases.models.case import Sensitivity
from matching.crawl import texts
from matching.lookback import store as lookback
from matching.models import Enrolment, Search
from matching.search import catching_up, generations, photo_checks
from matching.vision.results import Portrait
from protection.jobs import ledger
from protection.jobs.models import Priority
from protection.staff.models import Staff


def may_watch(case: Case) -> bool:
    """Looking for copies of a picture traces a person, so it needs all that a search by face does."""
    return case.is_searchable


def may_list(case: Case) -> bool:
    """The watch list can be prepared before the approval."""
    return case.is_working and case.has_consent(ConsentKind.SEARCH)


def without_reference(case: Case, model_id: str) -> QuerySet[Photo]:
    """After a change of model, when a client who withdrew has come back, or if it lacks its variants."""
    whole = case.references.filter(model_id=model_id).exclude(packed_variants=None)
    return photos.usable(case).exclude(pk__in=whole.values("photo"))


def sync(case: Case, *, watch_list_grew: bool = False, embed: bool = True) -> None:
    """The caller holds the case. New entries of the watch list are noticed without `watch_list_grew`."""
    if case.state == CaseState.WITHDRAWN or ConsentKind.SEARCH in consents.withdrawn(case):
        case.references.all().delete()
    case.references.filter(photo__state=PhotoState.REJECTED).delete()
    search = Search.locked()
    wanted: list[str] = []
    if case.is_searchable:
        usable = case.references.filter(photo__in=photos.usable(case))
        wanted = sorted(str(pk) for pk in usable.values_list("pk", flat=True))
        if embed and without_reference(case, search.model_id).exists():
            ledger.enqueue("matching.enrol", priority=Priority.URGENT, case_id=case.pk)
    watching = may_watch(case) and case.watched.in_use().exists()

    enrolled, _created = Enrolment.objects.get_or_create(case=case)
    catching_up.with_faces(case, search, enrolled, catching_up.Reach(wanted, case.sensitivity))
    catching_up.with_copies(case, search, enrolled, watching)
    known_terms = enrolled.terms
    enrolled.terms = (
        sorted(term_approval.approved(case).values_list("pk", flat=True)) if case.is_searchable else []
    )
    enrolled.save()
    if enrolled.terms != known_terms:
        ask_for_texts(afresh=not set(enrolled.terms) <= set(known_terms))
    generations.revise(search)


def may_record(case: Case) -> bool:
    """Whether what was found may be kept. The caller holds the case.

    A consent can run out unannounced. Noting that now makes a renewal search again what is dropped here.
    """
    if case.is_searchable:
        return True
    if not case.is_erased:
        sync(case)
    return False


def ask_for_texts(*, afresh: bool = False) -> None:
    """Tells the crawl whether any term is searched for. The caller holds the search."""
    texts.want(Enrolment.objects.exclude(terms=[]).exists(), afresh=afresh)


def store_embedded(case: Case, inspected: photo_checks.Inspected, model_id: str) -> None:
    """Replaces references with those of the present model. The caller holds the case."""
    if not case.is_searchable:
        return
    for photo in without_reference(case, model_id).filter(pk__in=[photo.pk for photo in inspected]):
        if isinstance(portrait := inspected[photo], Portrait):
            photo_checks.store(photo, portrait, model_id)
    # A photo that this model finds no face in is not tried for ever.
    sync(case, embed=False)


@transaction.atomic
def adopt_model(model_id: str) -> None:
    """Records the model in use. If it is another one, every client is embedded and searched for again."""
    search = Search.locked()
    if search.model_id != model_id:
        if search.model_id:
            search.unindexed_until = lookback.today()
        search.model_id = model_id
        generations.revise(search)
        for case_id in Case.objects.searchable().values_list("pk", flat=True):
            ledger.enqueue("matching.enrol", case_id=case_id)


@transaction.atomic
def set_sensitivity(case: Case, sensitivity: Sensitivity, *, actor: Staff) -> Case:
    case = locked_for(case, actor)
    case.sensitivity = sensitivity
    case.save(update_fields=["sensitivity"])
    sync(case)
    changed("search.sensitivity_set", case, actor, sensitivity=sensitivity)
    return case
