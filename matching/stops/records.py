"""Writes a worked-out item to its stop, and has every app act on it."""

from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from cases import minors
from cases.access import changed
from cases.models import Case, MinorStop, StoppedUrl
from matching import hooks
from matching.crawl import handoff
from matching.digests import media_hash
from matching.models import PieceFrames, PieceMatch, Search, StoppedFile, StoppedRow
from matching.occurrences import Bond
from matching.search import generations
from matching.stops import journal
from matching.stops.item import Item
from matching.vision.copies import frames_to_bytes
from protection.audit.chain import Actor
from protection.core.chunking import chunks
from protection.jobs import ledger
from protection.jobs.models import Priority


def search_later(item_id: UUID) -> None:
    ledger.enqueue("matching.search_for_stop", priority=Priority.URGENT, item=item_id)


def write_marks(stored: QuerySet[Any], column: str, rows: Iterable[Any]) -> list[Any]:
    """Adds what is missing and marks what has become certain. Gives the rows of both kinds."""
    known = dict(stored.values_list(column, "certain"))
    changes = [row for row in rows if row.certain > known.get(getattr(row, column), -1)]
    for chunk in chunks(getattr(row, column) for row in changes if getattr(row, column) in known):
        stored.filter(**{f"{column}__in": chunk}).update(certain=True)
    new = [row for row in changes if getattr(row, column) not in known]
    stored.model.objects.bulk_create(new, batch_size=200, ignore_conflicts=True)
    return changes


def _write_files(item: Item) -> list[StoppedFile]:
    rows = [
        StoppedFile(item=item.id, digest=key, certain=bond is Bond.SAME) for key, bond in item.digests.items()
    ]
    rows += [
        StoppedFile(item=item.id, digest=key, frames=frames_to_bytes(each.frames), is_video=each.is_video)
        for key, each in item.pictures.items()
    ]
    if changes := write_marks(StoppedFile.objects.filter(item=item.id), "digest", rows):
        generations.revise(Search.locked())
    return changes


def _extend_hotline_list(stop: MinorStop, item: Item) -> int:
    stop.traced = stop.traced or stop.case_id in item.traced_in
    new = sorted(set(item.urls) - set(stop.urls))
    foreign = dict(stop.foreign or {})
    for url in new:
        cases = item.url_cases.get(url, {stop.case_id})
        if stop.case_id not in cases:
            foreign[url] = str(next(filter(None, cases), ""))
    pages = {url for url, cases in item.page_cases.items() if stop.traced or stop.case_id in cases}
    stop.urls, stop.foreign = [*stop.urls, *new], foreign
    stop.pages = sorted(pages.union(stop.pages or ()) - set(stop.urls))
    stop.unreported += len(new) if stop.referred_at else 0
    stop.save()
    return len(new)


def _locked_cases(item: Item) -> dict[UUID, Case]:
    ids = {*item.case_of.values(), *MinorStop.objects.filter(pk=item.id).values_list("case", flat=True)}
    rows = Case.objects.filter(pk__in=ids).locked()
    return {case.pk: case for case in rows if not case.is_erased}


def save(item: Item, *, searched: bool = False, just_made: bool = False) -> None:
    """Doing it twice changes nothing. Call it in a transaction.

    `searched` says that every stored hash has been compared with the item's.
    """
    cases = _locked_cases(item)
    stop = MinorStop.objects.filter(pk=item.id).first()
    if stop and stop.lifted_at:
        return
    if stop is None and cases:
        stop = minors.take_over(item.id, next(iter(cases.values())))
    marks = {
        url: StoppedUrl(stop=stop, item=item.id, hash=minors.address_hash(url), certain=bond is Bond.SAME)
        for url, bond in item.urls.items()
    }
    new_marks = {
        mark.hash for mark in write_marks(StoppedUrl.objects.filter(item=item.id), "hash", marks.values())
    }
    addresses = {url: mark for url, mark in marks.items() if just_made or mark.hash in new_marks}
    rows = [
        StoppedRow(item=item.id, case_id=case_id, row=row, certain=item.rows[row] is Bond.SAME)
        for row, case_id in item.case_of.items()
        if case_id in cases
    ]
    rows = write_marks(StoppedRow.objects.filter(item=item.id), "row", rows)
    files = _write_files(item)
    if any(file.frames for file in files) and not searched:
        search_later(item.id)
    _forget_in_crawl(item.urls)
    if addresses or rows or files:
        journal.note_gains(item.id, stop, addresses, rows, files)
    if stop:
        widened = {row.case_id for row in rows} | (
            {stop.case_id} if _extend_hotline_list(stop, item) else set()
        )
        hooks.stop_widened(stop)
        for case_id in sorted(widened - {stop.case_id} if just_made else widened):
            changed("minor.widened", cases[case_id], Actor.SYSTEM, stop)


def _forget_in_crawl(urls: Collection[str]) -> None:
    for chunk in chunks(map(media_hash, urls)):
        for pieces in (PieceFrames, PieceMatch):
            pieces.objects.filter(media_hash__in=chunk).delete()
    handoff.bar(urls)
