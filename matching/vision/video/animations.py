"""GIF, APNG, WebP and AVIF animations as a source of frames."""

import itertools
import math
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import Image

from matching.vision import limits
from matching.vision.images import decode
from matching.vision.images.formats import Format
from matching.vision.results import Code, Rejected
from matching.vision.video.frame_sources import FRAME_PIXELS, GLIMPSE_SIDE, DecodedFrame, FrameSource, glimpse

# Browsers show a frame that asks for next to no time for a tenth of a second.
SHORTEST_MILLISECONDS, DEFAULT_MILLISECONDS = 10, 100
# An animation cannot be entered midway, so every piece decodes from its start. This bounds that work.
MAX_TOTAL_PIXELS = 4_000_000_000
# Pillow reads the other formats into memory whole.
STREAMED = ("GIF", "PNG")


class Animation(FrameSource):
    def __init__(self, file: IO[bytes], found: Format, size: int) -> None:
        if found.name not in STREAMED and size > limits.MAX_ANIMATION_BYTES:
            raise Rejected(
                Code.FILE_TOO_LARGE, f"The file is over {limits.MAX_ANIMATION_BYTES // 1024**2} MB."
            )
        self.format = found.name
        with decode.decoder_errors(found):
            self._image = decode.open_image(file, found)
        decode.check_size(*self._image.size, limits.MAX_VIDEO_PIXELS)
        self.size = self._image.size

    def frames(self, start: float, spacing: float) -> Iterator[DecodedFrame]:
        image, milliseconds = self._image, 0.0
        area = max(1, image.width * image.height)
        reduction = math.ceil(math.sqrt(area / FRAME_PIXELS))
        for index in itertools.count():
            try:
                image.seek(index)
                image.load()
            except EOFError:
                return
            except MemoryError:
                raise
            except Exception:  # noqa: BLE001 - decoders raise every kind of error on damaged input
                self.damaged = True
                return
            if index >= min(limits.MAX_ANIMATION_FRAMES, MAX_TOTAL_PIXELS // area):
                self.cut_short = True
                return
            asked = image.info.get("duration") or 0
            lasts = asked if asked > SHORTEST_MILLISECONDS else DEFAULT_MILLISECONDS
            self.frame_seconds = lasts / 1000
            if milliseconds + lasts >= start * 1000:
                yield _frame(image.copy(), milliseconds / 1000, reduction)
            milliseconds += lasts

    def close(self) -> None:
        self._image.close()


def _frame(image: Image.Image, seconds: float, reduction: int) -> DecodedFrame:
    small = image.resize((GLIMPSE_SIDE, GLIMPSE_SIDE), Image.Resampling.NEAREST).convert("L")
    return DecodedFrame(seconds, glimpse(np.asarray(small)), lambda: decode.to_bgr(image, reduction))
