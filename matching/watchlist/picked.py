"""A file that staff picked out on a page, as an entry of the watch list."""

import io
from uuid import UUID

from cases.models import Case
from matching.engine import analyser
from matching.models import Watched
from matching.search import model_status
from matching.vision.errors import EngineError
from matching.vision.results import Analysis, Face, Failure
from matching.watchlist import approval, watching
from matching.watchlist.resemblance import references_mark


def _of_video(case: Case, data: bytes, origin: UUID, by_face: bool) -> tuple[Watched, list[Face]] | None:
    read = analyser().video_pieces(io.BytesIO(data), faces=by_face)
    pieces = [piece for piece in read if not isinstance(piece, Failure)]
    frames = [frame for piece in pieces for frame in piece.frames]
    faces = [track.face for piece in pieces for track in piece.tracks]
    return (watching.entry(case, frames, is_video=True, origin=origin), faces) if frames else None


def _of_picture(case: Case, data: bytes, origin: UUID, by_face: bool) -> tuple[Watched, list[Face]] | None:
    (found,) = analyser().analyse_images([data], keypoints=True, faces=by_face)
    if not isinstance(found, Analysis) or found.fingerprint is None:
        return None
    still = [(0.0, found.fingerprint)]
    entry = watching.entry(case, still, is_video=False, origin=origin, keypoints=found.keypoints)
    return entry, list(found.faces)


def entry_for_file(
    case: Case, data: bytes, *, is_video: bool, origin: UUID, added_by_id: UUID | None
) -> Watched | None:
    """It waits for a second person unless it shows the client's face. Call it outside any transaction."""
    by_face = bool(references_mark(case)) and not model_status.copies_only()
    try:
        described = (_of_video if is_video else _of_picture)(case, data, origin, by_face)
    except EngineError:
        return None  # the next check tries again
    if described is None:
        return None
    entry, faces = described
    entry.added_by_id, entry.waiting = added_by_id, not approval.is_the_clients(entry, faces)
    return entry
