"""Repeats the stops and liftings that a backup knows nothing of."""

from base64 import b64decode
from uuid import UUID

from cases import minors
from cases.models import Case, CaseState, MinorStop, StoppedUrl
from matching.crawl import handoff
from matching.occurrences import Bond, Links
from matching.stops import records
from matching.stops.item import Item, ItemHashes
from matching.vision.copies import frames_from_bytes
from protection.jobs import journal


def stop_again(payload: journal.Payload) -> None:
    item_id = UUID(payload["item"])
    stop = MinorStop.objects.filter(pk=item_id).first()
    if stop is None and (
        case := Case.objects.filter(pk=payload["case"]).exclude(state=CaseState.ERASED).first()
    ):
        stop = minors.take_over(item_id, case, purge=payload["purge"] and not case.legal_hold)
    marks = (
        StoppedUrl(stop=stop, item=item_id, hash=key, certain=each)
        for key, each in payload["addresses"].items()
    )
    records.write_marks(StoppedUrl.objects.filter(item=item_id), "hash", marks)
    item = Item.load(item_id)
    digests = {key: Bond.of(certain) for key, certain in payload["digests"].items()}
    item.add(Links(digests=digests, rows={UUID(row): Bond.of(each) for row, each in payload["rows"].items()}))
    for frames, is_video in payload["hashes"]:
        item.add_picture(ItemHashes(frames_from_bytes(b64decode(frames)), is_video))
    item.follow()
    records.save(item)
    handoff.bar_keys(payload["barred"])
    records.search_later(item_id)


def lift_again(payload: journal.Payload) -> None:
    minors.lift_restored(UUID(payload["item"]))
