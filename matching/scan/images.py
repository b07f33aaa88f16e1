"""Scans a batch of fetched pictures."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from uuid import UUID

from matching import engine
from matching.crawl import handoff
from matching.crawl.handoff import Media
from matching.digests import content_hash
from matching.models import Location, MatchKind, Search
from matching.models.candidates import VIEWABLE
from matching.occurrences import Bond, Links, Occurrence, digests_of
from matching.review import pictures
from matching.scan import stopped, strangers
from matching.scan.candidates import MatchRecorder
from matching.scan.matches import Match, ScannedFile
from matching.search import targets
from matching.search.targets import Targets
from matching.stops import hashes
from matching.vision.copies.videos import Frame
from matching.vision.results import Analysis, Face, Failure
from matching.watchlist import watching
from protection.jobs import meters
from protection.jobs.streams import Batch

# Large enough that a commit costs little beside the analysis, small enough to finish within a second.
BATCH_SIZE = 32
# Pictures are read from the scratch store in groups of at most this size, which bounds the memory used.
GROUP_BYTES = 64 * 1024 * 1024


@dataclass
class _Scanned:
    analysis: Analysis
    file: Occurrence
    item: ScannedFile | None = None
    matches: list[Match] = field(default_factory=list)


def _compare(analysis: Analysis, watch: Targets) -> list[tuple[Match, Face | None]]:
    """One match for each client, and their face if seen. A hash outranks keypoints, and they a face."""
    matches: dict[UUID, Match] = {}
    faces: dict[UUID, Face] = {}
    if analysis.fingerprint:
        for copy in watch.videos.search_still(analysis.fingerprint):
            matches[copy.owner.case_id] = Match(copy.owner.case_id, MatchKind.COPY, copy.score)
        for copy in sorted(
            watch.pictures.search(analysis.fingerprint), key=lambda hit: hit.owner.seen_by_staff
        ):
            case_id, seen = copy.owner
            matches[case_id] = Match(case_id, MatchKind.COPY, copy.score, repost=seen)
    if analysis.keypoints is not None:
        for part in watch.keypoints.search(analysis.keypoints):
            matches.setdefault(part.owner.case_id, Match(part.owner.case_id, MatchKind.COPY, part.score))
    vectors = [face.vector for face in analysis.faces]
    if vectors and len(watch.faces):
        for best in watch.faces.scores(vectors).max(axis=1).tolist():
            meters.SCORES.observe(best)
    for hit in watch.faces.match(vectors):
        matches.setdefault(hit.owner, Match(hit.owner, MatchKind.FACE, hit.score))
        faces.setdefault(hit.owner, analysis.faces[hit.face])
    return [(match, faces.get(case_id)) for case_id, match in matches.items()]


def _needs_pictures(item: ScannedFile, match: Match) -> bool:
    """Not when a pass meets the same file again."""
    known = Location.objects.filter(case=match.case_id, content_hash=item.content_hash).last()
    return known is None or (known.candidate.state in VIEWABLE and not known.candidate.picture_file)


def _with_original(match: Match, item: ScannedFile, analysis: Analysis) -> Match:
    if match.kind != MatchKind.COPY:
        return match
    watched = watching.seen_by_staff(match.case_id)
    original = watching.original_of(watched, item.frames, is_video=False, keypoints=analysis.keypoints)
    return replace(match, copy_of=original.origin if original else None)


def _scan(media: Media, data: bytes, analysis: Analysis, watch: Targets) -> _Scanned:
    found = [] if analysis.moving else _compare(analysis, watch)
    frames = [Frame(0, analysis.fingerprint)] if analysis.fingerprint else []
    file = Occurrence(Links({media.url: Bond.SAME}, digests_of(data)), frames=frames)
    if not found or not frames:
        return _Scanned(analysis, file)
    item = ScannedFile(media.url, content_hash(hashlib.sha256(data).hexdigest()), frames)
    found = [(_with_original(match, item, analysis), face) for match, face in found]
    matches = [
        replace(match, pictures=pictures.render(data, face)) if _needs_pictures(item, match) else match
        for match, face in found
    ]
    return _Scanned(analysis, file, item, matches)


def _groups(rows: list[Media]) -> list[list[Media]]:
    groups: list[list[Media]] = [[]]
    for media in rows:
        if groups[-1] and sum(row.size for row in groups[-1]) + media.size > GROUP_BYTES:
            groups.append([])
        groups[-1].append(media)
    return groups


def _analyse(rows: list[Media], watch: Targets) -> dict[Media, _Scanned | Failure]:
    """A row whose bytes are gone from the scratch store is left out."""
    files: dict[Media, bytes] = {}
    for media in rows:
        with suppress(handoff.Lost):
            files[media] = handoff.read(media)
    results = engine.analyser().analyse_images(list(files.values()), keypoints=len(watch.keypoints) > 0)
    return {
        media: result if isinstance(result, Failure) else _scan(media, data, result, watch)
        for (media, data), result in zip(files.items(), results, strict=True)
    }


def _like_a_stopped_item(scanned: dict[Media, _Scanned]) -> list[Media]:
    items = hashes.stopped()
    return [media for media, result in scanned.items() if items and items.items_like(result.file)]


def _commit(batch: Batch[Media], scanned: dict[Media, _Scanned], watch: Targets) -> None:
    with batch.commit() as held:
        done = {media: scanned[media] for media in held if media in scanned}
        recorder = MatchRecorder(match.case_id for result in done.values() for match in result.matches)
        generation = Search.locked().generation
        suspects = _like_a_stopped_item(done)
        pages = handoff.page_urls(
            media for media, result in done.items() if result.matches or media in suspects
        )
        for media in suspects:
            if stopped.catch(done[media].file, pages[media.pk], done[media].matches):
                del done[media]
        for media, result in done.items():
            for match in result.matches:
                assert result.item
                recorder.record(result.item, pages[media.pk], match)
        handoff.mark_analysed([_summary(*each, watch) for each in done.items()], generation)
        recorder.announce()


def _summary(media: Media, result: _Scanned, watch: Targets) -> handoff.AnalysedMedia:
    analysis = result.analysis
    fingerprint = analysis.fingerprint.to_bytes() if analysis.fingerprint else b""
    return handoff.AnalysedMedia(
        media, watch.generation, len(analysis.faces), fingerprint, analysis.faces_left_out > 0
    )


def work(batch: Batch[Media]) -> None:
    watch = targets.current()
    results = {
        media: result for rows in _groups(batch.rows) for media, result in _analyse(rows, watch).items()
    }
    scanned = {media: result for media, result in results.items() if isinstance(result, _Scanned)}
    stills = {media: result for media, result in scanned.items() if not result.analysis.moving}
    suspects = _like_a_stopped_item(stills)
    strangers.remember(
        {media: each.analysis.faces for media, each in stills.items() if media not in suspects}, watch
    )
    _commit(batch, stills, watch)
    if len(stills) < len(batch.rows):
        with batch.commit() as rest:
            handoff.mark_lost([media for media in rest if media not in results])
            handoff.send_to_video([media for media in rest if media in scanned])
            for media in rest:
                if isinstance(failure := results.get(media), Failure):
                    handoff.mark_failed([media], failure.code)
