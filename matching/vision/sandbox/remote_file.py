"""A video that stays with the server, read a part at a time over the channel."""

import contextlib
import io
from collections.abc import Iterator
from typing import IO, Any

from matching.vision.images import decode
from matching.vision.images.formats import HEAD_BYTES, FormatKind, sniff
from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.messages import Read
from matching.vision.video.animations import Animation
from matching.vision.video.containers import Container
from matching.vision.video.frame_sources import FrameSource

# Large enough that asking costs little, small enough that a seek wastes little.
READ_BYTES = 256 * 1024


class _RemoteFile(io.RawIOBase):
    def __init__(self, channel: Channel, size: int) -> None:
        self._channel = channel
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        self._position = max(0, origin + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), READ_BYTES, self._size - self._position)
        if length <= 0:
            return 0
        self._channel.send(Read(self._position, length))
        part = self._channel.receive(bytes)
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)


def open_remote(channel: Channel, size: int) -> IO[bytes]:
    return io.BufferedReader(_RemoteFile(channel, size), READ_BYTES)


@contextlib.contextmanager
def open_source(channel: Channel, size: int, max_bytes: int) -> Iterator[FrameSource]:
    file = open_remote(channel, size)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    found = sniff(head)
    if found and found.kind is FormatKind.VIDEO:
        source: FrameSource = Container(file, found, max_bytes)
    else:
        source = Animation(file, decode.image_format(head), size)
    with contextlib.closing(source):
        yield source
