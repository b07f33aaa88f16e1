"""Making, finishing and lifting a "may be a minor" stop, and what that does to candidates."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from cases import minors
from cases.models import Case, MinorStop
from matching import hooks
from matching.crawl import handoff
from matching.models import Candidate, CandidateState, Search, StoppedFile, StoppedRow, Watched
from matching.occurrences import Bond
from matching.review import decisions, pictures, reopening
from matching.search import enrolment, generations
from matching.stops import gate, journal, records
from matching.stops.item import Item
from protection.web import live

# Other cases' rows that are compared while the person waits. A job compares all, holding nobody up.
COMPARED_AT_ONCE = 5000


def stopped(stop: MinorStop) -> None:
    item = Item.load(stop.pk)
    item.add_own_media([url for url, bond in item.urls.items() if bond is Bond.SAME])
    # Whoever has a page's address can see what it shows, so these trace nobody.
    item.url_cases = {url: {stop.case_id} for url in item.urls}
    item.follow(afresh=True)
    item.search({stop.case_id, *item.case_of.values()})
    searched = item.search(at_most=COMPARED_AT_ONCE)
    MinorStop.objects.filter(pk=stop.pk).update(searched_at=timezone.now() if searched else None)
    # Even if all were compared: another transaction may be adding a copy at this moment.
    records.search_later(stop.pk)
    records.save(item, searched=searched, just_made=True)


def search_everywhere(item_id: UUID) -> None:
    """Call it outside any transaction, since it reads every stored hash."""
    found = Item.load(item_id)
    found.follow(afresh=True)
    found.search()
    with transaction.atomic():
        item = Item.load(item_id)
        item.absorb(found)
        item.follow(afresh=True)
        records.save(item, searched=True)
        MinorStop.objects.filter(pk=item_id).update(searched_at=timezone.now())


def widened(stop: MinorStop) -> None:
    rows = StoppedRow.objects.filter(item=stop.pk).values("row")
    certain = gate.stopped_rows(stop.pk)
    for candidate in Candidate.objects.filter(pk__in=rows).select_related("case").order_by("case"):
        if stop.purge and certain[candidate.pk] and not candidate.case.legal_hold:
            pictures.discard(candidate)
        if candidate.state != CandidateState.MINOR:
            candidate.state_before_stop, candidate.state = candidate.state, CandidateState.MINOR
            candidate.claimed_by = candidate.claimed_until = None
            decisions.stop_searching_with(candidate)
            live.publish("candidates", candidate.case_id)
        candidate.save()
    _mark_hashes(rows, stopped=True)


def _mark_hashes(rows: Iterable[Any], *, stopped: bool) -> None:
    entries = Watched.objects.filter(pk__in=rows, stopped=not stopped)
    cases = list(Case.objects.filter(pk__in=entries.values("case")))
    entries.update(stopped=stopped, generation=None)
    for case in cases:
        enrolment.sync(case)


def lifted(stop: MinorStop) -> None:
    """Another stop on the same item still holds."""
    marks = StoppedRow.objects.filter(item=stop.pk)
    list(Case.objects.filter(pk__in=marks.values("case")).locked())
    rows = list(gate.stopped_rows(stop.pk))
    marks.delete()
    StoppedFile.objects.filter(item=stop.pk).delete()
    generations.revise(Search.locked())
    handoff.unbar(set(stop.urls) - minors.stopped_among(stop.urls))
    freed = [row for row in rows if not gate.is_stopped(row)]
    for candidate in Candidate.objects.filter(pk__in=freed, state=CandidateState.MINOR):
        reopening.resume(candidate)
        live.publish("candidates", candidate.case_id)
    _mark_hashes(freed, stopped=False)
    hooks.stop_lifted(stop, freed)
    journal.note_lifted(stop.pk)


def purge_what_a_hold_kept(case: Case) -> None:
    for item_id in set(gate.to_purge(case).values_list("item", flat=True)):
        records.save(Item.load(item_id))


def hand_over(case: Case) -> None:
    """The case is being erased. Another that holds one of its stopped items takes that stop over."""
    StoppedRow.objects.filter(case=case).delete()
    for item_id in case.minor_stops.filter(lifted_at=None).values_list("pk", flat=True):
        records.search_later(item_id)


def from_elsewhere(case: Case) -> int:
    own = StoppedRow.objects.filter(item__in=case.minor_stops.values("pk")).values("row")
    return StoppedRow.objects.filter(case=case).exclude(row__in=own).values("row").distinct().count()
