"""What passes between an analysis process and the device's: plain pixels one way, and numbers the other.

The analysis process has parsed hostile files, so each size that it states is checked before it is used.
"""

import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matching.vision.images.geometry import FACE_SIDE

MAX_PICTURES = 2048
MAX_PIXEL_BYTES = 48 * 1024**2
# Lower scores would make every cell a candidate.
LEAST_SCORE = 0.1
# Whether they are faces, how many, and the least score of a candidate.
_HEADER = struct.Struct("<?Id")


@dataclass(frozen=True, eq=False)
class PixelRequest:
    are_faces: bool
    pictures: Sequence[np.ndarray]
    min_score: float = 0.5


def send_request(connection: socket.socket, request: PixelRequest) -> None:
    sides = np.array([picture.shape[:2] for picture in request.pictures], "<u2")
    connection.sendall(_HEADER.pack(request.are_faces, len(sides), request.min_score) + sides.tobytes())
    for picture in request.pictures:
        connection.sendall(np.ascontiguousarray(picture).data)


def receive_request(connection: socket.socket, largest_side: int) -> PixelRequest:
    """Raises ValueError for one that is out of bounds."""
    are_faces, count, min_score = _HEADER.unpack(read(connection, _HEADER.size).data)
    if not (0 < count <= MAX_PICTURES and LEAST_SCORE <= min_score < 1):
        raise ValueError("The count or the score is out of range.")
    sides = read(connection, 4 * count).view("<u2").reshape(count, 2).astype(np.int64)
    least, most = (FACE_SIDE, FACE_SIDE) if are_faces else (1, largest_side)
    ends = (3 * sides.prod(axis=1)).cumsum()
    if sides.min() < least or sides.max() > most or ends[-1] > MAX_PIXEL_BYTES:
        raise ValueError("A size is out of range.")
    parts = np.split(read(connection, int(ends[-1])), ends[:-1])
    pictures = [part.reshape(*shape, 3) for part, shape in zip(parts, sides.tolist(), strict=True)]
    return PixelRequest(are_faces, pictures, min_score)


def send_answers(connection: socket.socket, answers: Sequence[np.ndarray]) -> None:
    sizes = np.array([answer.size for answer in answers], "<u4")
    connection.sendall(sizes.tobytes() + np.concatenate(answers, axis=None, dtype="<f8").tobytes())


def receive_answers(connection: socket.socket, count: int) -> list[np.ndarray]:
    """The numbers for each picture, in one row."""
    ends = read(connection, 4 * count).view("<u4").astype(np.int64).cumsum()
    return np.split(read(connection, 8 * int(ends[-1])).view("<f8"), ends[:-1])


def read(connection: socket.socket, length: int) -> np.ndarray:
    data = np.empty(length, np.uint8)
    rest = data.data
    while rest:
        if not (count := connection.recv_into(rest, 0, socket.MSG_WAITALL)):
            raise EOFError
        rest = rest[count:]
    return data
