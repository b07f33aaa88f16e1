"""The jobs and streams of matching."""

from datetime import timedelta
from uuid import UUID

from django.db.models import F

from cases.identity import photos
from cases.models import Case
from matching import engine
from matching.crawl import handoff, texts
from matching.crawl.frontier import scheduling
from matching.crawl.models import PageTexts
from matching.crawl.sweep import laps
from matching.leads import term_hits
from matching.leads import work as leads
from matching.lookback import store as lookback
from matching.models import Candidate, LocationState, Search
from matching.models.candidates import BY_PAGE, UNDECIDED, VIEWABLE
from matching.models.leads import LEADS
from matching.review import decisions, minor_stops, pictures
from matching.scan import images, new_pages, video_pieces, videos
from matching.search import (
    calibrations,
    catching_up,
    enrolment,
    generations,
    look_ups,
    model_status,
    photo_checks,
)
from matching.search.interruptions import again_while_killed, is_interruption
from matching.vision.copies import Keypoints, frames_from_bytes
from matching.vision.results import Analysis
from matching.watchlist import hash_search, watching
from protection.jobs import clock, ledger, streams
from protection.jobs.models import Job, Queue

streams.register(
    streams.Stream(
        name=handoff.IMAGES,
        queue=Queue.IMAGE,
        rows=handoff.waiting_images,
        work=model_status.waiting_for_engine(images.work),
        give_up=handoff.give_up,
        batch_size=images.BATCH_SIZE,
        ready=model_status.can_scan,
    )
)
streams.register(
    streams.Stream(
        name=handoff.VIDEOS,
        queue=Queue.VIDEO,
        rows=handoff.waiting_videos,
        work=model_status.waiting_for_engine(videos.work),
        give_up=handoff.give_up,
        ready=model_status.can_scan,
        time_limit=timedelta(minutes=30),
    )
)
streams.register(
    streams.Stream(
        name=handoff.LOCATIONS,
        queue=Queue.CASEWORK,
        rows=handoff.new_locations,
        work=new_pages.work,
        give_up=lambda _sighting, _reason: None,
        batch_size=new_pages.BATCH_SIZE,
    )
)
streams.register(
    streams.Stream(
        name=scheduling.TEXTS,
        queue=Queue.CASEWORK,
        rows=PageTexts.objects.all,
        work=term_hits.work,
        give_up=texts.give_up,
        batch_size=term_hits.BATCH_SIZE,
    )
)
streams.register(
    streams.Stream(
        name=LEADS,
        queue=Queue.CASEWORK,
        rows=leads.waiting,
        narrow=leads.while_few_are_followed,
        work=leads.work,
        give_up=leads.give_up,
        max_attempts=leads.MAX_ATTEMPTS,
        time_limit=leads.TIME_LIMIT,
    )
)


def _model_in_use() -> str:
    """Call it outside a transaction."""
    model_id = engine.analyser().models.model_id
    if Search.current().model_id != model_id:
        enrolment.adopt_model(model_id)
    return model_id


@ledger.handler(laps.NOTE_MODEL, Queue.INTERACTIVE, every=timedelta(days=1))
def note_model(run: ledger.Run) -> None:
    """Waits for the models, and then takes up whatever waited for them."""
    with model_status.or_later():
        _model_in_use()
    model_status.call_waiting_jobs()
    if laps.face_gap().exists() and model_status.scanning_lacks_models():
        raise ledger.Later(model_status.ENGINE_RETRY.total_seconds())
    with run.commit():
        generations.end_face_gap()


@ledger.handler("matching.check_photos", Queue.INTERACTIVE)
def check_photos(run: ledger.Run, case_id: str) -> None:
    case = Case.objects.get(pk=case_id)
    with model_status.or_when_models_arrive():
        _model_in_use()
        calibrations.current()
        inspected = photo_checks.inspect(photos.awaiting_check(case))
    with run.commit():
        photo_checks.record(case.locked(), inspected)


@ledger.handler("matching.enrol", Queue.INTERACTIVE)
def enrol(run: ledger.Run, case_id: str) -> None:
    if case := Case.objects.searchable().filter(pk=case_id).first():
        with model_status.or_when_models_arrive():
            model_id = _model_in_use()
            inspected = photo_checks.inspect(enrolment.without_reference(case, model_id))
        with run.commit():
            enrolment.store_embedded(case.locked(), inspected, model_id)


def _keypoints(run: ledger.Run, candidate: Candidate) -> Keypoints | None:
    picture = pictures.picture(candidate)
    with model_status.or_later():
        result = again_while_killed(
            lambda: engine.analyser().analyse_images([picture], keypoints=True, faces=False)[0]
        )
    if is_interruption(result) and run.job.attempts < run.batch.stream.max_attempts:
        raise ledger.Failed("interrupted")
    return result.keypoints if isinstance(result, Analysis) else None


@ledger.handler("matching.watch", Queue.INTERACTIVE)
def watch(run: ledger.Run, case_id: str, candidate_id: str) -> None:
    """Adds a confirmed candidate to its case's watch list."""
    confirmed = Candidate.objects.filter(state__in=VIEWABLE, locations__state=LocationState.CONFIRMED)
    wanted = confirmed.filter(pk=candidate_id).exclude(case__watched__origin=candidate_id)
    if not (candidate := wanted.first()) or not frames_from_bytes(candidate.frames):
        return
    keypoints = None
    if candidate.picture_file and not candidate.is_video:
        keypoints = _keypoints(run, candidate)
    with run.commit():
        case = candidate.case.locked()
        if wanted.exists():
            frames = frames_from_bytes(candidate.frames)
            entry = watching.entry(
                case, frames, is_video=candidate.is_video, origin=candidate.pk, keypoints=keypoints
            )
            entry.added_by_id = candidate.decided_by_id
            # Only one person says that a page's picture is the client's. And the first release found copies
            # for cases that nobody had approved.
            entry.waiting = candidate.kind in BY_PAGE or case.approved_at is None
            watching.add(case, [entry])


@ledger.handler("matching.rate", Queue.IMAGE)
def rate(run: ledger.Run, case_id: str, candidate_id: str) -> None:
    """Moves a candidate up the review queue by what the operator's content classifier sees in it."""
    waiting = Candidate.objects.filter(pk=candidate_id, state__in=UNDECIDED).exclude(picture_file="")
    if (candidate := waiting.first()) and (
        urgency := engine.analyser().rate_content(pictures.picture(candidate))
    ):
        with run.commit():
            waiting.update(rank=F("score") + urgency)


@ledger.handler("matching.fetch_again", Queue.INTERACTIVE)
def fetch_again(run: ledger.Run, case_id: str, candidate_id: str) -> None:
    """For a candidate that came back to review just as its file was analysed without drawing its pictures."""
    if candidate := Candidate.objects.filter(pk=candidate_id, state__in=UNDECIDED, picture_file="").first():
        with run.commit():
            handoff.refetch(urls=decisions.media_urls(candidate), urgent=True)


@ledger.handler("matching.look_back", Queue.CASEWORK)
def look_back(run: ledger.Run, case_id: str) -> None:
    """Has the files that the index points to fetched first."""
    look_ups.look_back(run, UUID(case_id))


@ledger.handler(catching_up.SEARCH_HASHES, Queue.CASEWORK, time_limit=timedelta(hours=6))
def search_hashes(run: ledger.Run) -> None:
    """One at a time: whatever is confirmed during a reading is served by the next."""
    if Job.objects.filter(name=run.job.name, lease__isnull=False, created_at__lt=run.job.created_at).exists():
        raise ledger.Later(2)
    hash_search.search(run)
    with run.commit():
        if hash_search.unsearched().exists():
            ledger.enqueue(run.job.name)


@ledger.handler("matching.tidy", Queue.CASEWORK, every=timedelta(hours=1))
def tidy(run: ledger.Run) -> None:
    if clock.is_trusted():
        look_ups.notice_lost_index()
        lookback.tidy()
        video_pieces.forget_abandoned()
    if not laps.face_gap().exists():
        handoff.fetch_for_closer_searches()


@ledger.handler("matching.search_for_stop", Queue.CASEWORK)
def search_for_stop(run: ledger.Run, item: str) -> None:
    minor_stops.search_everywhere(UUID(item))


@ledger.handler("matching.link_copy", Queue.CASEWORK)
def link_copy(run: ledger.Run, case_id: str, candidate_id: str) -> None:
    """Finds the original of a crop that the first release found without noting it."""
    unlinked = Candidate.objects.filter(pk=candidate_id, copy_of=None, state__in=VIEWABLE)
    if not (candidate := unlinked.exclude(picture_file="").first()):
        return
    keypoints = _keypoints(run, candidate)
    earlier = watching.seen_by_staff(candidate.case_id).filter(added_at__lte=candidate.found_at)
    if original := watching.original_of(earlier, [], is_video=False, keypoints=keypoints):
        with run.commit():
            unlinked.update(copy_of=original.origin)
