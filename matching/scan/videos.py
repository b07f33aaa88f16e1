"""Scans a video one piece at a time, and records its matches when the last piece is done."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO
from uuid import UUID

from matching import engine
from matching.crawl import handoff
from matching.crawl.handoff import AnalysedMedia, Media
from matching.digests import content_hash, media_hash
from matching.models import Location, MatchKind, Search
from matching.occurrences import HEAD_BYTES, Bond, Links, Occurrence, digests_of
from matching.review import pictures
from matching.review.pictures import Pictures
from matching.scan import duplicates, failures, stopped, strangers, video_pieces
from matching.scan.candidates import MatchRecorder
from matching.scan.matches import Match, ScannedFile
from matching.scan.video_pieces import Searched
from matching.search import targets
from matching.search.interruptions import again_while_killed, is_interruption
from matching.search.targets import Targets
from matching.vision.copies.videos import Frame, frames_to_bytes
from matching.vision.results import Failure
from matching.vision.video.appearances import clients_in
from matching.vision.video.results import VideoPiece
from matching.watchlist import watching
from protection.jobs.streams import Batch

# Where a client appears, frames are hashed this often, so that a later excerpt matches despite quick motion.
DENSE_HASHES_PER_SECOND = 10


def _search_piece(media: Media, file: IO[bytes], piece: VideoPiece, watch: Targets) -> Searched:
    if watch.faces is None:
        hashes = [Frame(*frame) for frame in piece.frames]
        return Searched(
            hashes, hashes, [], watch.generation, piece.partial, resume_at=piece.resume_at, faces_skipped=True
        )
    indexed = strangers.remember({media: [track.face for track in piece.tracks]}, watch)
    matches = [
        Match(
            seen.owner,
            MatchKind.FACE,
            seen.score,
            pictures=pictures.render(seen.best.still, seen.best.face),
            seconds=seen.best.seconds,
            moments=seen.moments,
        )
        for seen in clients_in(piece, watch.faces)
    ]
    frames = piece.frames
    if matches and not Location.objects.filter(media_hash=media_hash(media.url)).exists():
        dense = engine.analyser().analyse_video(file, piece.start, hashes_per_second=DENSE_HASHES_PER_SECOND)
        if isinstance(dense, VideoPiece) and dense.resume_at == piece.resume_at:
            frames = dense.frames
    return Searched(
        [Frame(*frame) for frame in frames],
        [Frame(*frame) for frame in piece.frames],
        matches,
        watch.generation,
        piece.partial,
        len(piece.tracks),
        piece.resume_at,
        indexed.get(media),
    )


def _with_copies(file: IO[bytes], whole: Searched, watch: Targets) -> list[Match]:
    copies: dict[UUID, Match] = {}
    for seconds, frame in whole.frames if len(watch.pictures) else ():
        for still in watch.pictures.search(frame):
            case_id = still.owner.case_id
            copies.setdefault(case_id, Match(case_id, MatchKind.COPY, still.score, seconds=seconds))
    for video in sorted(watch.videos.search(whole.frames), key=lambda found: found.same_video):
        case_id, seen_by_staff = video.owner
        repost = video.same_video and seen_by_staff
        copies[case_id] = Match(case_id, MatchKind.COPY, video.score, repost, seconds=video.seconds)
    matches = {match.case_id: match for match in whole.matches}
    for case_id, copy in copies.items():
        if face := matches.get(case_id):
            matches[case_id] = replace(face, kind=MatchKind.COPY, score=copy.score, repost=copy.repost)
        else:
            jpeg = again_while_killed(partial(engine.analyser().video_still, file, copy.seconds or 0))
            matches[case_id] = replace(
                copy, pictures=Pictures(None, jpeg if isinstance(jpeg, bytes) else None)
            )
        original = watching.original_of(watching.seen_by_staff(case_id), whole.frames, is_video=True)
        matches[case_id] = replace(matches[case_id], copy_of=original.origin if original else None)
    return list(matches.values())


def still_of(file: IO[bytes], frames: Sequence[Frame], *, blurred: bool) -> Pictures:
    """For a video in which nothing was recognised. Its start is often only a title."""
    seconds = frames[len(frames) // 2].seconds if frames else 0
    jpeg = again_while_killed(partial(engine.analyser().video_still, file, seconds))
    return pictures.render(jpeg, None, blurred=blurred) if isinstance(jpeg, bytes) else Pictures()


def _with_awaited(file: IO[bytes], item: ScannedFile, matches: list[Match]) -> list[Match]:
    matched = {match.case_id for match in matches}
    return matches + [
        replace(match, pictures=still_of(file, item.frames, blurred=match.kind == MatchKind.SAME_POST))
        for match in duplicates.awaiting_pictures([item.content_hash])[item.content_hash]
        if match.case_id not in matched
    ]


def digest_of(file: IO[bytes]) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(1024 * 1024):
        digest.update(chunk)
    return digest.hexdigest()


def _commit(
    batch: Batch[Media], item: ScannedFile, head: bytes, matches: list[Match], summary: AnalysedMedia
) -> bool:
    """False if something new has come to be looked for since the summary's generation."""
    media = summary.media
    digests = {item.content_hash: Bond.SAME, **digests_of(head)}
    occurrence = Occurrence(Links({media.url: Bond.SAME}, digests), frames=item.frames, is_video=True)
    with batch.commit() as held:
        if not held:
            return True
        recorder = MatchRecorder(match.case_id for match in matches)
        Search.locked()
        pages = handoff.page_urls([media])[media.pk]
        if stopped.catch(occurrence, pages, matches):
            return True
        for match in matches:
            recorder.record(item, pages, match)
        if is_current := Search.current().generation == summary.generation:
            video_pieces.forget([media_hash(media.url)])
            handoff.mark_analysed([summary], summary.generation)
        recorder.announce()
    return is_current


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(HEAD_BYTES)


def _finish(batch: Batch[Media], media: Media, file: IO[bytes], last: Searched, sha256: str) -> None:
    """The frames meet the watch list as it is at the very end, so a confirmation costs no new start."""
    whole, head = video_pieces.with_earlier(media, last), _head(file)
    item = ScannedFile(media.url, content_hash(sha256), whole.frames, is_video=True)
    summary = AnalysedMedia(
        media,
        last.generation,
        whole.faces,
        partly_searched=whole.partial,
        digest=duplicates.short_digest(sha256),
        frames=frames_to_bytes(whole.usual_frames),
        indexed_on=last.indexed_on,
        faces_generation=last.generation,
        faces_skipped=last.faces_skipped,
    )
    while True:
        watch = targets.current()
        matches = _with_awaited(file, item, _with_copies(file, whole, watch))
        if _commit(batch, item, head, matches, replace(summary, generation=watch.generation)):
            return


def _repeats(batch: Batch[Media], media: Media, file: IO[bytes], sha256: str, watch: Targets) -> bool:
    known = duplicates.among([sha256], by_face=watch.by_face).get(sha256)
    if known is None or not known.is_video:
        return False
    item = ScannedFile(media.url, content_hash(sha256), known.frames, is_video=True)
    return _commit(batch, item, _head(file), known.matches, known.summary(media, watch))


def _advance(batch: Batch[Media], media: Media, file: IO[bytes]) -> None:
    watch = targets.current()
    sha256 = "" if media.resume_at else digest_of(file)
    if sha256 and _repeats(batch, media, file, sha256, watch):
        return
    # A piece that has failed again and again ends the search, so that what was found before it is kept.
    given_up = media.resume_at and failures.is_last_attempt(batch, media)
    analyse = partial(engine.analyser().analyse_video, file, media.resume_at, faces=watch.by_face)
    piece = None if given_up else again_while_killed(analyse)
    if isinstance(piece, Failure) and (is_interruption(piece) or not media.resume_at):
        with batch.commit() as held:
            if held:
                failures.settle(batch, media, piece)
        return
    if (latest := targets.current()).by_face == watch.by_face:
        watch = latest
    if isinstance(piece, VideoPiece):
        searched = _search_piece(media, file, piece, watch)
    else:
        searched = Searched([], [], [], watch.generation, partial=True)
    if searched.resume_at is None:
        _finish(batch, media, file, searched, sha256 or digest_of(file))
    else:
        video_pieces.put_aside(batch, media, searched)


def work(batch: Batch[Media]) -> None:
    (media,) = batch.rows
    try:
        with handoff.open_bytes(media) as file:
            _advance(batch, media, file)
    except handoff.Lost:
        with batch.commit() as held:
            handoff.mark_lost(held)
