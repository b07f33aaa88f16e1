"""Searches the look-back index for a client, and has the hits of any search of stored data fetched."""

import logging
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID

from django.db.models import Q

from cases.models import Case
from matching.crawl import handoff
from matching.crawl.models import Lap, Media
from matching.crawl.sweep import laps, needs, stored
from matching.digests import lap_owner, media_hash
from matching.lookback import store as lookback
from matching.lookback.index import IndexUnusable
from matching.models import CandidateState, Enrolment, Location, MatchKind, Search
from matching.models.candidates import BY_PAGE
from matching.search import calibrations, targets
from matching.vision.faces.calibration import Calibration
from matching.vision.faces.gallery import GalleryEntry
from protection.core.chunking import chunks
from protection.jobs import ledger

logger = logging.getLogger(__name__)


def fetch_hits(run: ledger.Run, case_id: UUID, hits: Sequence[Media], own: Sequence[Lap]) -> None:
    """Only a fresh match makes a candidate. A file that already is one of this case's is left alone,
    unless it is a doubtful face or only its page vouched for it: the hit may make it a sure match.
    """
    doubtful = Q(
        candidate__state=CandidateState.OPEN,
        candidate__kind=MatchKind.FACE,
        candidate__score__lt=calibrations.close_from(),
    )
    doubtful |= Q(
        candidate__kind__in=BY_PAGE, candidate__state__in=[CandidateState.OPEN, CandidateState.REJECTED]
    )
    settled = Location.objects.filter(case=case_id).exclude(doubtful)
    missed = (media for media in hits if any(needs.missed(lap, needs.Past.of(media)) for lap in own))
    for chunk in chunks(missed):
        wanted = {media_hash(media.url): media.pk for media in chunk}
        known = set(settled.filter(media_hash__in=wanted).values_list("media_hash", flat=True))
        if ids := [pk for key, pk in wanted.items() if key not in known]:
            with run.step():
                handoff.refetch(ids=ids, urgent=True)


def notice_lost_index() -> None:
    """It is in no backup, and goes when look-back is turned off. Today's files may not be in the new one."""
    today, search = lookback.today(), Search.current()
    if lookback.enabled() and search.unindexed_until != today and not lookback.oldest_day(search.model_id):
        analysed = Media.objects.filter(analysed_at__gte=datetime.combine(today, time(), UTC))
        if analysed.filter(indexed_on=today, faces__gt=0).exists():
            Search.objects.update(unindexed_until=today)


def _covered_from(model_id: str) -> date | None:
    notice_lost_index()
    oldest, doubted = lookback.oldest_day(model_id), Search.current().unindexed_until
    return max(oldest, doubted + timedelta(days=1)) if oldest and doubted else oldest


def _hits(entry: GalleryEntry[UUID], calibration: Calibration) -> list[str]:
    """The index does not know the kind of a face, so each is tried as every kind. The fresh match decides."""
    urls = [hit.url for hit in lookback.search(calibration, entry.references, entry.threshold)]
    for kind, own in calibration.kinds.items():
        as_kind = entry.of_kind(kind, calibration)
        urls += [hit.url for hit in lookback.search(own, as_kind.references, as_kind.threshold)]
    return list(dict.fromkeys(urls))


def look_back(run: ledger.Run, case_id: UUID) -> None:
    """Whatever the index cannot answer for is left to the sweep."""
    own = list(laps.in_force().filter(owner=lap_owner(case_id), seeks=Lap.Seeks.FACES, looked_up=False))
    enrolments = list(Enrolment.objects.filter(case__in=Case.objects.searchable().filter(pk=case_id)))
    covered_from = None
    if own and (calibration := calibrations.on_record()):
        try:
            for entry in targets.entries(enrolments, calibration):
                for files in stored.with_the_bytes_of(_hits(entry, calibration)):
                    fetch_hits(run, case_id, files, own)
                # Asked afterwards, since a day may have expired meanwhile.
                covered_from = _covered_from(calibration.model_id)
        except IndexUnusable as error:
            logger.error("Look-back is left to the sweep: %s", error)
    with run.commit():
        for lap in own:
            laps.finish_look_up(lap, indexed_from=covered_from)
