"""Video files as a source of frames. FFmpeg gets one file and one demuxer, and can open nothing else."""

import math
from collections.abc import Iterator
from typing import IO, Any, NoReturn

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from matching.vision import limits
from matching.vision.images import decode
from matching.vision.images.formats import Format
from matching.vision.results import Code, Rejected
from matching.vision.video.frame_sources import FRAME_PIXELS, GLIMPSE_SIDE, DecodedFrame, FrameSource, glimpse
from matching.vision.video.packets import Packets

# FFmpeg has hundreds of decoders for old and rare formats, and most of its flaws are in those.
DECODERS = (
    *("h264", "hevc", "vp8", "vp9", "libdav1d", "mpeg1video", "mpeg2video", "mpeg4", "h263", "theora"),
    *("msmpeg4v2", "msmpeg4", "wmv1", "wmv2", "wmv3", "vc1", "flv", "vp6f", "mjpeg", "prores", "ffv1"),
)
# Pixels more oblong than this are a mistake in the file.
MAX_PIXEL_ASPECT = 4
# A last frame this long before the stated end means that the file was cut off.
MISSING_END_SECONDS = 2.0
_LIMITED = {"max_pixels": str(limits.MAX_VIDEO_PIXELS), "threads": "1"}
_PLAIN_LUMA = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "gray"}
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Container(FrameSource):
    def __init__(self, file: IO[bytes], found: Format, max_bytes: int) -> None:
        self.format = found.name
        self._file, self._found, self._max_bytes = file, found, max_bytes
        self._reformatter = VideoReformatter()
        self._open()

    def frames(self, start: float, spacing: float) -> Iterator[DecodedFrame]:
        packets = Packets(self._container, self._stream, self._max_bytes)
        if start > 0 and not packets.seek(start):
            self.close()
            self._open()
            packets = Packets(self._container, self._stream, self._max_bytes)
        decoder, unit = self._stream.codec_context, float(self._stream.time_base)
        decoded_slots: list[int] = []
        latest = None
        for packet in packets.from_keyframe_before(start):
            if packet is not None:
                # A frame that no other depends on need not be decoded when a neighbour has been.
                slot = int(packet.pts * unit / spacing)
                spare = slot in decoded_slots and (packet.duration or 0) * unit < spacing
                decoder.skip_frame = "NONREF" if spare else "DEFAULT"
                decoded_slots = decoded_slots if spare else [slot, *decoded_slots[:15]]
            try:
                pictures = decoder.decode(packet)
            except av.FFmpegError:
                self.damaged |= (latest or 0.0) >= start
                continue
            for picture in pictures:
                # Some containers give times in the order of decoding, which would step back.
                latest = max(latest or 0.0, (picture.pts or 0) * unit)
                self.frame_seconds = (picture.duration or 0) * unit
                self.damaged |= picture.is_corrupt and latest >= start
                yield self._frame(picture, latest)
        self.cut_short = packets.cut_short
        stated = self._stream.duration * unit if self._stream.duration else None
        if stated is None and len(self._container.streams) == 1:
            stated = self.duration
        ended_early = (latest or 0.0) + self.frame_seconds + MISSING_END_SECONDS < (stated or 0.0)
        self.damaged |= packets.damaged or (ended_early and packets.trusts_duration and not self.cut_short)

    def close(self) -> None:
        self._container.close()

    def _open(self) -> None:
        self._file.seek(0)
        confined = {
            "format_whitelist": self._found.reader,
            "protocol_whitelist": "none",
            "codec_whitelist": ",".join(DECODERS),
        }
        with decode.decoder_errors(self._found):
            self._container: Any = av.open(
                self._file,
                "r",
                format=self._found.reader,
                options=_LIMITED,
                container_options=confined,
                io_open=_refuse_to_open,
                metadata_errors="ignore",
            )
        try:
            self._stream = _main_stream(self._container)
        except Rejected:
            self.close()
            raise
        self._stream.codec_context.thread_count = 1
        self._stream.codec_context.options = dict(_LIMITED)
        if (ticks := self._container.duration or 0) > 0:
            self.duration = ticks / av.time_base

    def _frame(self, picture: av.VideoFrame, seconds: float) -> DecodedFrame:
        aspect = float(self._stream.sample_aspect_ratio or 1)
        width = picture.width * (aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1)
        scale = min(1.0, math.sqrt(FRAME_PIXELS / (width * picture.height)))
        turn = _QUARTER_TURNS.get(round(picture.rotation / 90) % 4)
        shown = max(1, round(width)), picture.height
        self.size = shown if turn in (None, cv2.ROTATE_180) else shown[::-1]

        def pixels() -> np.ndarray:
            size = max(1, round(width * scale)), max(1, round(picture.height * scale))
            bgr = self._reformatter.reformat(picture, *size, "bgr24", threads=1).to_ndarray()
            return np.ascontiguousarray(bgr) if turn is None else cv2.rotate(bgr, turn)

        if picture.format.name in _PLAIN_LUMA:
            luma = picture
        else:
            luma = picture.reformat(GLIMPSE_SIDE, GLIMPSE_SIDE, "gray", interpolation="POINT", threads=1)
        plane = luma.planes[0]
        grey = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: luma.height, : luma.width]  # type: ignore[call-overload]
        return DecodedFrame(seconds, glimpse(grey), pixels)


def _main_stream(container: Any) -> Any:
    streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
    if not streams:
        raise Rejected(Code.NO_VIDEO, "The file has no pictures.")
    readable = [s for s in streams if s.codec_context and s.codec_context.name in DECODERS]
    if not readable:
        name = streams[0].codec_context.name if streams[0].codec_context else "unknown"
        raise Rejected(Code.UNSUPPORTED_FORMAT, f"{name} video")
    stream = max(readable, key=lambda s: s.codec_context.width * s.codec_context.height)
    decode.check_size(stream.codec_context.width, stream.codec_context.height, limits.MAX_VIDEO_PIXELS)
    return stream


def _refuse_to_open(*_: object) -> NoReturn:
    raise OSError("A video may not refer to another file.")
