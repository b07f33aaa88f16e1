"""What a "may be a minor" stop does to candidates, in every case that holds the item."""

from django.db.models import QuerySet

from cases import minors
from cases.models import MinorStop
from matching import decisions, pictures
from matching.crawl import handoff
from matching.models import Candidate, CandidateState, Location
from matching.scan import videos
from matching.scan.matches import media_hash
from protection.web import live


def _holding(stop: MinorStop) -> QuerySet[Candidate]:
    places = Location.objects.filter(media_hash__in=[media_hash(url) for url in stop.urls])
    same_files = Location.objects.filter(content_hash__in=places.values("content_hash"))
    return Candidate.objects.filter(pk__in=same_files.values("candidate")).order_by("case")


def stopped(stop: MinorStop) -> None:
    urls = set(stop.urls)
    for found in _holding(stop):
        case = found.case.locked()
        candidate = case.candidates.get(pk=found.pk)
        candidate.state = CandidateState.MINOR
        candidate.claimed_by = candidate.claimed_until = None
        if stop.purge and not case.legal_hold:
            pictures.discard(candidate)
        decisions.stop_searching_with(candidate)
        candidate.save()
        urls |= decisions.media_urls(candidate)
        live.publish("candidates", case.pk)
    videos.forget([media_hash(url) for url in urls])
    handoff.bar(urls)


def lifted(stop: MinorStop) -> None:
    """Another stop on the same item still holds."""
    urls = set(stop.urls)
    for found in _holding(stop).filter(state=CandidateState.MINOR):
        candidate = found.case.locked().candidates.get(pk=found.pk)
        if not minors.stopped_among(own := decisions.media_urls(candidate)):
            urls |= own
            decisions.reopen(candidate)
            live.publish("candidates", candidate.case_id)
    handoff.unbar(urls - minors.stopped_among(urls))
