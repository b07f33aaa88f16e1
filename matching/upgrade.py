"""Brings what the first release stored up to date, where that takes the keys. It is safe to interrupt."""

from django.db import transaction

from cases.models import Case, MinorStop
from matching import hooks
from matching.crawl.frontier.bulk import save_all
from matching.digests import media_hash
from matching.models import Candidate, CandidateState, Location, MatchKind, Search, StoppedFile
from matching.occurrences import Bond, Links
from matching.review import locations, minor_stops
from matching.stops import gate
from matching.stops.candidates import occurrences_at
from matching.vision.copies import frames_from_bytes
from matching.watchlist import watching
from protection.jobs import ledger

DATA_VERSION = 2
BATCH = 500


def _index_pages() -> None:
    while rows := list(Location.objects.filter(page_hash="", crawl_key=None)[:BATCH]):
        for location in rows:
            location.page_hash = media_hash(location.page_url)
        with transaction.atomic():
            save_all(rows, ["page_hash"])


@transaction.atomic
def _update(case: Case) -> None:
    case = case.locked()
    for candidate in case.candidates.filter(kind=MatchKind.COPY, copy_of=None):
        earlier = watching.seen_by_staff(case.pk).filter(added_at__lte=candidate.found_at)
        original = watching.original_of(
            earlier, frames_from_bytes(candidate.frames), is_video=candidate.is_video
        )
        if original:
            case.candidates.filter(pk=candidate.pk).update(copy_of=original.origin)
        elif not candidate.is_video:
            ledger.enqueue("matching.link_copy", case_id=case.pk, candidate_id=candidate.pk)
    if not case.legal_hold:
        for candidate in case.candidates.filter(state=CandidateState.REJECTED):
            locations.forget(candidate)


def _widen_stops() -> None:
    for stop in MinorStop.objects.filter(lifted_at=None):
        with transaction.atomic():
            minor_stops.stopped(stop)
    # These may belong to a stop that was erased with its case.
    for pk in Candidate.objects.filter(state=CandidateState.MINOR).values_list("pk", flat=True):
        if not gate.is_stopped(pk):
            gate.catch(*occurrences_at(Links(rows={pk: Bond.SAME})))


def run() -> None:
    if not Search.objects.filter(data_version__lt=DATA_VERSION).exists():
        return
    _index_pages()
    for case in Case.objects.filter(pk__in=Candidate.objects.values("case")):
        _update(case)
    _widen_stops()
    hooks.upgrading()
    for item_id in StoppedFile.objects.values_list("item", flat=True).distinct():
        if not MinorStop.objects.filter(pk=item_id).exclude(searched_at=None).exists():
            minor_stops.search_everywhere(item_id)
    Search.objects.update(data_version=DATA_VERSION)
