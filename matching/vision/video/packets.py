"""A video stream's packets, on one timeline that starts at zero and never steps back."""

from collections.abc import Iterator
from typing import Any

import av

# Segments joined end to end may each restart their clock, so these are always read from the beginning,
# without decoding. For the others a seek is tried first.
_SPLICED = {"mpegts", "mpeg", "flv", "ogg"}
# A clock that moves back by more than the first, or on by more than the second, was restarted.
MAX_STEP_BACK_SECONDS, MAX_STEP_SECONDS = 0.5, 60.0
USUAL_FRAME_SECONDS = 0.04
# Packets since the last keyframe wait in memory up to this size, in case a later one makes them needless.
MAX_HELD_BYTES = 32 * 1024**2
# Reading goes on past this many errors in a row, since damage is often local.
MAX_ERRORS = 50


class Packets:
    def __init__(self, container: Any, stream: Any, max_bytes: int) -> None:
        self._container, self._stream, self._max_bytes = container, stream, max_bytes
        self._unit = float(stream.time_base)
        self._spliced = container.format.name in _SPLICED or _is_fragmented(container)
        self.trusts_duration = not self._spliced
        self.damaged = self.cut_short = False

    def seek(self, seconds: float) -> bool:
        """Moves close before `seconds` if it can. After False, the file has to be opened again."""
        if self._spliced:
            return True
        target = round(seconds / self._unit) + (self._stream.start_time or 0)
        # An index may go by decoding time, so that the keyframe found is shown a little too late.
        for earlier in (0, round(1 / self._unit)):
            try:
                self._container.seek(target - earlier, stream=self._stream)
                packet = next(self._container.demux(self._stream))
                if packet.is_keyframe and packet.pts is not None and packet.pts <= target:
                    self._container.seek(target - earlier, stream=self._stream)
                    return True
            except (av.FFmpegError, StopIteration):
                break
        return False

    def from_keyframe_before(self, seconds: float) -> Iterator[Any]:
        """Ends with None, which drains a decoder."""
        held: list[Any] = []
        held_bytes = 0
        packets = self._retimed()
        for packet in packets:
            before = packet.pts * self._unit <= seconds
            if before and packet.is_keyframe and seconds > 0:
                held, held_bytes = [], 0
            held.append(packet)
            held_bytes += packet.size + 512
            if not before or held_bytes > MAX_HELD_BYTES:
                break
        yield from held
        held.clear()
        yield from packets
        yield None

    def _retimed(self) -> Iterator[Any]:
        shift = -(self._stream.start_time or 0)
        previous = furthest = None
        step = max(1, round(USUAL_FRAME_SECONDS / self._unit))
        for packet in self._read():
            clock = packet.dts if packet.dts is not None else packet.pts
            if clock is None:
                clock = 0 if previous is None else previous + step
            shown = packet.pts if packet.pts is not None else clock
            if previous is None or furthest is None:
                shift = -shown if self._spliced else shift
                furthest = shown + shift
            elif (
                self._spliced
                and not -MAX_STEP_BACK_SECONDS <= (clock - previous) * self._unit <= MAX_STEP_SECONDS
            ):
                shift = furthest + step - shown
            previous, furthest, step = clock, max(furthest, shown + shift), packet.duration or step
            packet.pts, packet.dts = shown + shift, clock + shift
            yield packet

    def _read(self) -> Iterator[Any]:
        errors = 0
        while errors < MAX_ERRORS:
            try:
                for packet in self._container.demux(self._stream):
                    if (packet.pos or 0) > self._max_bytes:
                        self.cut_short = True
                        return
                    if packet.size:
                        errors = 0
                        yield packet
                return
            # PyAV raises IndexError for a stream that first appears midway.
            except (av.FFmpegError, IndexError):
                self.damaged = True
                errors += 1


def _is_fragmented(container: Any) -> bool:
    """A fragmented MP4 is the only kind that does not count its frames."""
    return container.format.name.startswith("mov") and not container.streams.video[0].frames
