"""Chooses the frames worth looking at."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from matching.vision.video.frame_sources import DecodedFrame, FrameSource

# Two looks fall within any appearance of one second.
INTERVAL_SECONDS = 0.5
# The mean change of grey level between neighbouring frames that marks a cut.
CUT_LEVELS = 20
# Flashing lights are not a cut each.
MIN_CUT_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class SampledFrame:
    frame: DecodedFrame
    # When the next frame replaces it.
    until: float
    after_cut: bool
    last: bool

    def covers_a_multiple_of(self, interval: float) -> bool:
        """By time, not by count: a frame of a slide show or a screen recording can last for minutes."""
        return math.ceil(self.frame.seconds / interval - 1e-6) < self.until / interval - 1e-6


def shown_from(source: FrameSource, start: float, spacing: float) -> Iterator[SampledFrame]:
    """Each frame from the one showing at `start`, with how long it lasts."""
    held, after_cut, last_cut = None, False, -math.inf
    for frame in source.frames(start, spacing):
        if held is not None:
            if frame.seconds > start:
                yield SampledFrame(held, frame.seconds, after_cut, last=False)
            changed = np.abs(frame.glimpse - held.glimpse).mean() > CUT_LEVELS
            after_cut = changed and frame.seconds - last_cut >= MIN_CUT_SECONDS
            last_cut = frame.seconds if after_cut else last_cut
        held = frame
    if held is not None:
        yield SampledFrame(held, held.seconds + max(0.0, source.frame_seconds), after_cut, last=True)
