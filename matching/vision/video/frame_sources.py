"""What a video file and an animated picture have in common: frames in order of time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

# Frames are analysed at up to 1080p, which is more than the search and the embedder can use.
FRAME_PIXELS = 1920 * 1088
GLIMPSE_SIDE = 32


@dataclass(frozen=True, eq=False)
class DecodedFrame:
    seconds: float
    # A few grey pixels, enough to notice a cut.
    glimpse: np.ndarray
    # Upright BGR. Converting costs more than decoding, so it is done only for frames that are used.
    pixels: Callable[[], np.ndarray]


class FrameSource(ABC):
    format: str
    duration: float | None = None
    # The size as shown, and how long the latest frame lasts. They are known once a frame is read.
    size = (0, 0)
    frame_seconds = 0.0
    damaged = False
    cut_short = False

    @abstractmethod
    def frames(self, start: float, spacing: float) -> Iterator[DecodedFrame]:
        """From the frame showing at `start`, or earlier. Frames closer than `spacing` may be dropped."""

    @abstractmethod
    def close(self) -> None: ...


def glimpse(grey: np.ndarray) -> np.ndarray:
    rows, columns = (np.arange(1, 2 * GLIMPSE_SIDE, 2) * side // (2 * GLIMPSE_SIDE) for side in grey.shape)
    return grey[rows[:, None], columns].astype(np.int16)
