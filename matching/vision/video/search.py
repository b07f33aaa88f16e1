"""Searches one piece of a video."""

import math
import time
from typing import TYPE_CHECKING

import cv2
import numpy as np

from matching.vision import copies
from matching.vision.images import geometry
from matching.vision.results import Code, Rejected
from matching.vision.video.frame_sources import FrameSource
from matching.vision.video.request import SearchVideo
from matching.vision.video.results import VideoPiece
from matching.vision.video.sampling import INTERVAL_SECONDS, SampledFrame, shown_from

if TYPE_CHECKING:
    from matching.vision.faces.pipeline import FacePipeline
    from matching.vision.video.tracking import Tracker

# A piece ends early at either of these, which bounds its memory and the size of its answer.
MAX_TRACKS = 300
MAX_STILL_BYTES = 24 * 1024**2
# A picture in which no block of this side has changed by this many levels is not searched again.
BLOCK_SIDE, UNCHANGED_LEVELS = 4, 8
# Hashes are of a frame no larger than this, which changes them by a bit or two and halves their cost.
HASHED_SIDE = 640


def frame_at(source: FrameSource, seconds: float) -> np.ndarray:
    """The frame that is showing then, or the last one."""
    shown = next(shown_from(source, seconds, spacing=1e-3), None)
    if shown is None:
        raise _unreadable(source)
    return shown.frame.pixels()


def search(engine: "FacePipeline | None", source: FrameSource, request: SearchVideo) -> VideoPiece:
    """With no engine, the same frames are hashed and no face is looked for."""
    piece = _Piece(engine, request)
    hash_interval = 1 / request.hashes_per_second
    end, resume_at, too_long = request.start, None, False
    for shown in shown_from(source, request.start, min(INTERVAL_SECONDS, hash_interval) / 2):
        if piece.begun and shown.frame.seconds > request.start:
            too_long = shown.frame.seconds >= request.max_seconds
            if too_long or piece.is_full(shown.frame.seconds):
                resume_at = None if too_long else shown.frame.seconds
                break
        wanted = (
            not piece.begun or shown.after_cut or shown.last or shown.covers_a_multiple_of(INTERVAL_SECONDS)
        )
        if wanted or shown.covers_a_multiple_of(hash_interval):
            piece.add(shown, faces=wanted)
        end = max(end, shown.until)
    if not piece.begun and request.start == 0:
        raise _unreadable(source)
    return VideoPiece(
        format=source.format,
        width=source.size[0],
        height=source.size[1],
        duration=source.duration,
        start=request.start,
        end=end,
        tracks=() if piece.tracker is None else piece.tracker.tracks(),
        frames=tuple(piece.hashes),
        resume_at=resume_at,
        damaged=source.damaged,
        cut_short=too_long or source.cut_short,
    )


class _Piece:
    def __init__(self, engine: "FacePipeline | None", request: SearchVideo) -> None:
        self.tracker: Tracker | None = None
        if engine is not None:
            # It loads ONNX Runtime, which hashing and `frame_at` do without.
            from matching.vision.video import tracking

            self.tracker = tracking.Tracker(engine)
        self.hashes: list[tuple[float, copies.Fingerprint]] = []
        self._request = request
        self._stop_work_at = math.inf
        self._searched = np.empty(0, np.uint8)

    @property
    def begun(self) -> bool:
        return bool(self.hashes)

    def is_full(self, seconds: float) -> bool:
        if seconds >= self._request.start + self._request.seconds or time.monotonic() > self._stop_work_at:
            return True
        if self.tracker is None:
            return False
        return len(self.tracker) >= MAX_TRACKS or self.tracker.still_bytes >= MAX_STILL_BYTES

    def add(self, shown: SampledFrame, faces: bool) -> None:
        if not self.begun:
            self._stop_work_at = time.monotonic() + self._request.work_seconds
        pixels = shown.frame.pixels()
        small = geometry.shrink(pixels, HASHED_SIDE / max(pixels.shape))
        self.hashes.append((shown.frame.seconds, copies.fingerprint(small)))
        if not faces or self.tracker is None:
            return
        span = shown.frame.seconds, shown.until
        blocks = geometry.shrink(small, 1 / BLOCK_SIDE)
        if (
            blocks.shape == self._searched.shape
            and cv2.absdiff(blocks, self._searched).max() <= UNCHANGED_LEVELS
        ):
            self.tracker.see_again(span)
        else:
            self._searched = blocks
            self.tracker.see(pixels, span, shown.after_cut)


def _unreadable(source: FrameSource) -> Rejected:
    return Rejected(Code.CORRUPT, f"No frame of the {source.format} file can be read.")
