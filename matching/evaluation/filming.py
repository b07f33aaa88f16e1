"""Makes videos of known content, to measure the search on."""

import io
import itertools
import math
from collections.abc import Iterable
from typing import Any

import av
import cv2
import numpy as np

from matching.vision.images import geometry


def film(frames: Iterable[np.ndarray], rate: int, *, preset: str = "veryfast") -> bytes:
    """BGR frames as H.264 in MP4, with the B-frames and long gaps between keyframes that sites use."""
    remaining = iter(frames)
    first = next(remaining)
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream: Any = container.add_stream("libx264", rate, {"preset": preset, "crf": "23"})
        stream.height, stream.width = first.shape[:2]
        for pixels in itertools.chain([first], remaining):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode(None))
    return file.getvalue()


def repeated(video: bytes, times: int) -> bytes:
    """An MP4 played several times over, made without encoding it again."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = None
        for turn in range(times):
            with av.open(io.BytesIO(video), "r") as source:
                original: Any = source.streams.video[0]
                stream = stream or container.add_stream_from_template(original)
                for packet in source.demux(original):
                    if packet.dts is not None and packet.pts is not None:
                        packet.pts += turn * original.duration
                        packet.dts += turn * original.duration
                        packet.stream = stream
                        container.mux(packet)
    return file.getvalue()


def hand_held(
    pixels: np.ndarray, size: tuple[int, int], seconds: float, *, zoom: float = 1.0, roll: float = 0.0
) -> np.ndarray:
    """The picture as a swaying camera sees it at that time. The roll is clockwise, in degrees."""
    angle = math.radians(4 * math.sin(1.7 * seconds) - roll)
    scale = zoom * (1 + 0.04 * math.sin(1.1 * seconds))
    view = geometry.view(np.array(pixels.shape[1::-1]) / 2, 1 / scale, angle, 1)
    view[:, 2] += np.array(size) * (0.5 + 0.04 * np.sin([1.3 * seconds, 2.1 * seconds]))
    return cv2.warpAffine(pixels, view, size, borderMode=cv2.BORDER_REPLICATE)
