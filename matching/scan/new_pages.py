"""Records a new page for a file that has already been analysed, without analysing it again."""

from collections import defaultdict

from matching.crawl import handoff
from matching.crawl.handoff import Sighting
from matching.digests import media_hash
from matching.models import Location
from matching.scan.candidates import MatchRecorder
from protection.jobs.streams import Batch

BATCH_SIZE = 500


def work(batch: Batch[Sighting]) -> None:
    with batch.commit() as held:
        pages: dict[str, list[str]] = defaultdict(list)
        for sighting in held:
            pages[media_hash(sighting.media.url)].append(sighting.page.address)
        rows = Location.objects.filter(media_hash__in=pages).select_related("candidate")
        # The file at an address may have changed, so the newest candidate there is the one that moved.
        latest = {(row.case_id, row.media_hash): row for row in rows}
        recorder = MatchRecorder(case_id for case_id, _hash in latest)
        for known in latest.values():
            recorder.seen_again(known, pages[known.media_hash])
        handoff.mark_noted(held)
        recorder.announce()
