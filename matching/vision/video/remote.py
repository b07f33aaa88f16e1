"""A file that stays with the server, read a part at a time over the channel."""

import io
from typing import IO, Any

from matching.vision.sandbox.channel import Channel
from matching.vision.sandbox.messages import Read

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
