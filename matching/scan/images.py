"""Scans a batch of fetched pictures."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from django.conf import settings

from matching import engine
from matching.crawl import handoff
from matching.crawl.handoff import AnalysedMedia, Media
from matching.digests import content_hash
from matching.lookback import store as lookback
from matching.models import Location, MatchKind, Search
from matching.models.candidates import BY_PAGE
from matching.occurrences import HEAD_BYTES, Bond, Links, Occurrence, digests_of
from matching.review import pictures
from matching.scan import duplicates, failures, stopped, strangers
from matching.scan.candidates import MatchRecorder
from matching.scan.duplicates import Duplicate
from matching.scan.matches import Match, ScannedFile
from matching.search import targets
from matching.search.interruptions import again_while_killed, was_killed
from matching.search.targets import Targets
from matching.stops import hashes
from matching.vision.analyser import GPU_PICTURES
from matching.vision.copies.videos import Frame
from matching.vision.results import Analysis, Face, Failure
from matching.vision.second_look import with_second_looks
from matching.watchlist import watching
from protection.jobs import meters
from protection.jobs.streams import Batch

# Large enough that a commit costs little beside the analysis, small enough to finish within a second.
# It has a full group for each core, which a GPU needs to fill its runs.
BATCH_SIZE = min(max(32, GPU_PICTURES * settings.ANALYSERS), 512)
# Pictures are read from the scratch store in groups of at most this size, which bounds the memory used.
GROUP_BYTES = 64 * 1024 * 1024


@dataclass
class _Scanned:
    summary: AnalysedMedia
    file: Occurrence
    item: ScannedFile
    matches: list[Match]
    # None for bytes that were analysed at another address, or without the face models.
    faces: Sequence[Face] | None = None


class _Moving:
    """A picture that turned out to be a video or an animation."""


_Outcome = _Scanned | _Moving | Failure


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
    if analysis.faces and watch.faces:
        scores = watch.faces.face_scores(analysis.faces)
        for best in scores.max(axis=1).tolist():
            meters.SCORES.observe(best)
        for hit in watch.faces.hits(scores):
            matches.setdefault(hit.owner, Match(hit.owner, MatchKind.FACE, hit.score))
            faces.setdefault(hit.owner, analysis.faces[hit.face])
    return [(match, faces.get(case_id)) for case_id, match in matches.items()]


def _needs_pictures(item: ScannedFile, match: Match) -> bool:
    """Not when a pass meets the same file again."""
    known = Location.objects.filter(case=match.case_id, content_hash=item.content_hash).last()
    return known is None or duplicates.needs_pictures(known) or known.candidate.kind in BY_PAGE


def _with_original(match: Match, item: ScannedFile, analysis: Analysis) -> Match:
    if match.kind != MatchKind.COPY:
        return match
    watched = watching.seen_by_staff(match.case_id)
    original = watching.original_of(watched, item.frames, is_video=False, keypoints=analysis.keypoints)
    return replace(match, copy_of=original.origin if original else None)


def _identified(
    media: Media, data: bytes, sha256: str, frames: list[Frame]
) -> tuple[Occurrence, ScannedFile]:
    item = ScannedFile(media.url, content_hash(sha256), frames)
    digests = {
        item.content_hash: Bond.SAME,
        **(digests_of(data[:HEAD_BYTES]) if len(data) > HEAD_BYTES else {}),
    }
    return Occurrence(Links({media.url: Bond.SAME}, digests), frames=frames), item


def _scan(
    media: Media,
    data: bytes,
    sha256: str,
    analysis: Analysis | Failure,
    watch: Targets,
    awaited: Mapping[str, list[Match]],
) -> _Outcome:
    if isinstance(analysis, Failure):
        return analysis
    if analysis.moving or not analysis.fingerprint:
        return _Moving()
    file, item = _identified(media, data, sha256, [Frame(0, analysis.fingerprint)])
    found = [(_with_original(match, item, analysis), face) for match, face in _compare(analysis, watch)]
    matched = {match.case_id for match, _face in found}
    found += [(match, None) for match in awaited.get(item.content_hash, ()) if match.case_id not in matched]
    matches = [
        replace(match, pictures=pictures.render(data, face, blurred=match.kind == MatchKind.SAME_POST))
        if _needs_pictures(item, match)
        else match
        for match, face in found
    ]
    summary = AnalysedMedia(
        media,
        watch.generation,
        len(analysis.faces),
        analysis.fingerprint.to_bytes(),
        analysis.faces_left_out > 0,
        duplicates.short_digest(sha256),
        faces_skipped=not watch.by_face,
    )
    return _Scanned(summary, file, item, matches, analysis.faces if watch.by_face else None)


def _repeat(media: Media, data: bytes, sha256: str, known: Duplicate, watch: Targets) -> _Outcome:
    if known.is_video:
        return _Moving()
    return _Scanned(
        known.summary(media, watch), *_identified(media, data, sha256, known.frames), known.matches
    )


def _groups(rows: list[Media]) -> list[list[Media]]:
    groups: list[list[Media]] = [[]]
    for media in rows:
        if groups[-1] and sum(row.size for row in groups[-1]) + media.size > GROUP_BYTES:
            groups.append([])
        groups[-1].append(media)
    return groups


def _analyses(
    files: dict[str, bytes], keypoints: bool, faces: bool, hurried: bool
) -> dict[str, Analysis | Failure]:
    def of(*items: bytes) -> list[Analysis | Failure]:
        return engine.analyser().analyse_images(items, keypoints=keypoints, faces=faces, closely=not hurried)

    def alone(data: bytes) -> Analysis | Failure:
        return of(data)[0]

    results = dict(zip(files, of(*files.values()), strict=True))
    for sha256, result in results.items():
        if was_killed(result):
            results[sha256] = again_while_killed(partial(alone, files[sha256]))
    faceless = sum(isinstance(result, Analysis) and not result.faces for result in results.values())
    meters.CLOSER_SEARCHES.add("skipped" if hurried else "made", amount=faceless * faces)
    return results


def _analyse(rows: list[Media]) -> dict[Media, _Outcome]:
    """A row whose bytes are gone from the scratch store is left out."""
    files: dict[Media, tuple[bytes, str]] = {}
    for media in rows:
        with suppress(handoff.Lost):
            data = handoff.read(media)
            files[media] = data, hashlib.sha256(data).hexdigest()
    before = targets.current()
    hurried = handoff.images_pile_up()
    known = duplicates.among(
        {sha256 for _, sha256 in files.values()}, by_face=before.by_face, hurried=hurried
    )
    with_keypoints = len(before.keypoints) > 0
    new = {sha256: data for data, sha256 in files.values() if sha256 not in known}
    analyses = _analyses(new, with_keypoints, before.by_face, hurried)
    # Read afresh, or each confirmation during the analysis would have the whole batch analysed again.
    watch = targets.current()
    if watch.by_face != before.by_face or (len(watch.keypoints) and not with_keypoints):
        watch = before
    if watch.faces:
        looked = with_second_looks(
            engine.analyser(), list(new.values()), list(analyses.values()), watch.faces, hurried=hurried
        )
        analyses = dict(zip(new, looked, strict=True))
    awaited = duplicates.awaiting_pictures([content_hash(sha256) for sha256 in new])
    outcomes = {
        media: _repeat(media, data, sha256, known[sha256], before)
        if sha256 in known
        else _scan(media, data, sha256, analyses[sha256], watch, awaited)
        for media, (data, sha256) in files.items()
    }
    for media, outcome in outcomes.items():
        if isinstance(outcome, _Scanned) and hurried and outcome.faces == () and not _was_faceless(media):
            outcome.summary = replace(outcome.summary, owes_closer_search=True)
    return outcomes


def _was_faceless(media: Media) -> bool:
    """By a closer search, at an earlier fetch."""
    return media.analysed_at is not None and not (
        media.owes_closer_search or media.faces or media.faces_skipped
    )


def _like_a_stopped_item(scanned: dict[Media, _Scanned]) -> list[Media]:
    items = hashes.stopped()
    return [media for media, result in scanned.items() if items and items.items_like(result.file)]


def _commit(batch: Batch[Media], scanned: dict[Media, _Scanned]) -> None:
    with batch.commit() as held:
        done = {media: scanned[media] for media in held if media in scanned}
        recorder = MatchRecorder(match.case_id for result in done.values() for match in result.matches)
        Search.locked()
        suspects = _like_a_stopped_item(done)
        pages = handoff.page_urls(
            media for media, result in done.items() if result.matches or media in suspects
        )
        for media in suspects:
            if stopped.catch(done[media].file, pages[media.pk], done[media].matches):
                del done[media]
        for media, result in done.items():
            for match in result.matches:
                recorder.record(result.item, pages[media.pk], match)
        # Read last, because recording a match may show that its case's consent has run out.
        handoff.mark_analysed([result.summary for result in done.values()], Search.current().generation)
        recorder.announce()


def _index(stills: dict[Media, _Scanned]) -> None:
    suspects = _like_a_stopped_item(stills)
    seen = {
        media: each.faces
        for media, each in stills.items()
        if each.faces is not None and media not in suspects
    }
    for media, day in strangers.remember(seen, targets.current()).items():
        if not stills[media].summary.partly_searched:
            stills[media].summary = replace(stills[media].summary, indexed_on=day)


def work(batch: Batch[Media]) -> None:
    results = {media: result for rows in _groups(batch.rows) for media, result in _analyse(rows).items()}
    stills = {media: result for media, result in results.items() if isinstance(result, _Scanned)}
    if lookback.enabled():
        _index(stills)
    _commit(batch, stills)
    if len(stills) < len(batch.rows):
        with batch.commit() as rest:
            handoff.mark_lost([media for media in rest if media not in results])
            handoff.send_to_video([media for media in rest if isinstance(results.get(media), _Moving)])
            for media in rest:
                if isinstance(failure := results.get(media), Failure):
                    failures.settle(batch, media, failure)
