"""Brings what the first release stored up to date, where that takes the keys. It is safe to interrupt."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.models import Case, MinorStop
from matching import hooks
from matching.crawl.fetching import problems
from matching.crawl.frontier import scheduling
from matching.crawl.frontier.bulk import frontier_lock, save_all
from matching.crawl.models import Lap, Media
from matching.crawl.sources import census
from matching.crawl.sweep import laps
from matching.digests import lap_owner, media_hash
from matching.models import (
    Candidate,
    CandidateState,
    Enrolment,
    Location,
    MatchKind,
    Reference,
    Search,
    StoppedFile,
)
from matching.occurrences import Bond, Links
from matching.review import locations, minor_stops
from matching.search import catching_up
from matching.stops import gate
from matching.stops.candidates import occurrences_at
from matching.vision.copies import frames_from_bytes
from matching.watchlist import watching
from protection.jobs import ledger
from protection.jobs.models import Priority

DATA_VERSION = 4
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


def _rewrite(rows: QuerySet[Media], **fields: object) -> None:
    last = 0
    while ids := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:BATCH]):
        with frontier_lock():
            part = Media.objects.filter(pk__in=ids)
            part.update(**fields)
            scheduling.wake_hosts(part.filter(stage=Media.Stage.FETCH).values_list("host", flat=True))
        last = ids[-1]


@transaction.atomic
def _join_sweep(case: Case, was_behind: bool) -> None:
    """Files that were marked to be fetched again are owed to whoever came after they were analysed."""
    case, search = case.locked(), Search.locked()
    enrolled = Enrolment.objects.get(case=case)
    if enrolled.references and was_behind and not catching_up.laps_of(case).exists():
        laps.start(Lap(owner=lap_owner(case.pk), seeks=Lap.Seeks.FACES, before=enrolled.generation))
    if enrolled.watching and not was_behind:
        case.watched.in_use().filter(generation=None).update(generation=0)
    catching_up.with_copies(case, search, enrolled, enrolled.watching)


def _start_sweeping() -> None:
    marked = Media.objects.filter(
        stage=Media.Stage.FETCH, priority=scheduling.STALE, generation__isnull=False
    )
    was_behind = marked.exists()
    for case in Case.objects.filter(enrolment__isnull=False):
        _join_sweep(case, was_behind)
    _rewrite(
        marked.filter(problem=""),
        stage=Media.Stage.ANALYSED,
        due_at=None,
        priority=scheduling.NEW,
        attempts=0,
    )
    dropped = Media.objects.filter(stage=Media.Stage.FAILED, problem__in=problems.UNBLAMED)
    _rewrite(dropped, stage=Media.Stage.FETCH, due_at=timezone.now(), priority=scheduling.NEW)


def _link_items() -> None:
    _index_pages()
    for case in Case.objects.filter(pk__in=Candidate.objects.values("case")):
        _update(case)
    _widen_stops()
    hooks.upgrading()
    for item_id in StoppedFile.objects.values_list("item", flat=True).distinct():
        if not MinorStop.objects.filter(pk=item_id).exclude(searched_at=None).exists():
            minor_stops.search_everywhere(item_id)


def run() -> None:
    version = Search.objects.values_list("data_version", flat=True).first() or DATA_VERSION
    # First, since the other step may change what a case searches for.
    if version < 3:
        _start_sweeping()
    if version < 2:
        _link_items()
    if version < 4:
        # References gain what finds turned and covered faces, and old files are then searched with that.
        older = Reference.objects.filter(packed_variants=None, case__in=Case.objects.searchable())
        for case_id in older.values_list("case", flat=True).distinct():
            ledger.enqueue("matching.enrol", priority=Priority.BACKGROUND, case_id=case_id)
    if version < DATA_VERSION:
        Search.objects.update(data_version=DATA_VERSION)
    census.ensure_all()
