"""The models as an analysis process sees them when another process runs them."""

import socket
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from matching.vision.batching import wire
from matching.vision.faces.detector import CENTRE, GRID, LANDMARKS, moved
from matching.vision.faces.locate import Locator
from matching.vision.faces.pipeline import FacePipeline

# No cell of the detector's grid sees further than this.
TILE_MARGIN = 7 * GRID
# With the picture that crosses it, this stays well under a process's ceiling.
GATHERED_PIXELS = 64_000_000


class RemoteModels:
    def __init__(self, connection: socket.socket, dimension: int, largest_side: int) -> None:
        self._connection, self._dimension, self._largest_side = connection, dimension, largest_side

    def look(self, views: Sequence[np.ndarray], min_score: float) -> list[np.ndarray]:
        """A view that is larger than any canvas goes in tiles."""
        tiles = [
            (number, down, across)
            for number, view in enumerate(views)
            for down, across in product(*map(self._spans, view.shape[:2]))
        ]
        answers = self._ask(False, [views[n][down[0], across[0]] for n, down, across in tiles], min_score)
        found: list[list[np.ndarray]] = [[] for _ in views]
        for (number, (down, top, bottom), (across, left, right)), answer in zip(tiles, answers, strict=True):
            rows = answer.reshape(-1, LANDMARKS.stop)
            if len(rows) and max(views[number].shape) > self._largest_side:
                rows = moved(rows, across.start, down.start)
                x, y = rows[:, CENTRE].T
                rows = rows[(left <= x) & (x < right) & (top <= y) & (y < bottom)]
            found[number].append(rows)
        return [np.concatenate(parts) for parts in found]

    def embed(self, faces: Sequence[np.ndarray]) -> np.ndarray:
        return np.array(self._ask(True, faces), np.float32).reshape(len(faces), self._dimension)

    def _spans(self, length: int) -> Iterator[tuple[slice, float, float]]:
        """Each tile's extent on one axis, and from where to where the faces are its own."""
        start, own_from = 0, -np.inf
        while (end := start + self._largest_side) < length:
            yield slice(start, end), own_from, end - TILE_MARGIN
            start, own_from = end - 2 * TILE_MARGIN, end - TILE_MARGIN
        yield slice(start, length), own_from, np.inf

    def _ask(self, are_faces: bool, pictures: Sequence[np.ndarray], score: float = 0.5) -> list[np.ndarray]:
        answers: list[np.ndarray] = []
        while rest := pictures[len(answers) : len(answers) + wire.MAX_PICTURES]:
            count = int((np.cumsum([picture.size for picture in rest]) <= wire.MAX_PIXEL_BYTES).sum())
            wire.send_request(self._connection, wire.PixelRequest(are_faces, rest[:count], score))
            answers += wire.receive_answers(self._connection, count)
        return answers


class RemotePipeline(FacePipeline):
    """Loads no model. Each step's views of many pictures go to the device's process together."""

    gathered_pixels = GATHERED_PIXELS

    def __init__(self, connection: socket.socket, dimension: int, largest_side: int) -> None:
        models = RemoteModels(connection, dimension, largest_side)
        self.device, self.locator, self.embedder = "cpu", Locator(models), models
