"""The embedded look-back index: a folder for each model, and in it one for each day."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from numpy.typing import ArrayLike

from matching.lookback.day import DayFolder
from matching.lookback.exact_search import Scanner
from matching.lookback.index import Day, IndexHit, Query, best_of_each_url, checked_faces, checked_model_id
from matching.vision.faces.calibration import Calibration
from matching.vision.results import Vector

# Faces that one thread maps at a time, which bounds the resident memory of a search.
STRETCH = 262_144
# Memory bandwidth runs out at about this many.
THREADS = min(4, os.cpu_count() or 1)
_DAY_PATTERN = "[0-9][0-9][0-9][0-9]-[0-1][0-9]-[0-3][0-9]"


class DayFiles:
    """A `FaceIndex` in a folder of its own. It holds no state, so making one costs nothing."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def add(self, model_id: str, faces: Sequence[tuple[str, Vector]], day: date) -> None:
        if not faces:
            return
        path = self.root / checked_model_id(model_id) / day.isoformat()
        urls, vectors = checked_faces(faces)
        with self._writing():
            DayFolder.begin(path, vectors.shape[1]).append(urls, vectors)

    def search(
        self, calibration: Calibration, references: ArrayLike, threshold: float, since: date = date.min
    ) -> list[IndexHit]:
        query = Query(calibration, references, threshold)
        stretches = []
        for folder, day in self._folders(query.model_id):
            query.check_dimension(folder.dimension)
            if day.day >= since:
                stretches += [(folder, day, start) for start in range(0, day.faces, STRETCH)]
        if not stretches or not len(query.references):
            return []
        scanner = Scanner(query)

        def scan(stretch: tuple[DayFolder, Day, int]) -> list[IndexHit]:
            folder, day, start = stretch
            try:
                found = folder.scan(scanner, start, min(start + STRETCH, day.faces))
            except FileNotFoundError:  # it expired meanwhile
                return []
            return [IndexHit(url, day.day, score) for url, score in found]

        with ThreadPoolExecutor(THREADS, "lookback") as threads:
            return best_of_each_url(hit for hits in threads.map(scan, stretches) for hit in hits)

    def days(self) -> list[Day]:
        return [day for _, day in self._folders("*")]

    def expire(self, before: date) -> None:
        if not self.root.exists():
            return
        with self._writing():
            for path in self._paths("*"):
                if path.name < before.isoformat():
                    _remove(path)

    def delete_all(self) -> None:
        if not self.root.exists():
            return
        with self._writing():
            for path in self._paths("*"):
                _remove(path)
            # The folder may be a link to another disk, or a mount point, which then stays.
            for model in self.root.iterdir():
                with contextlib.suppress(OSError):
                    model.rmdir()
            with contextlib.suppress(OSError):
                self.root.rmdir()

    def _paths(self, model_id: str) -> list[Path]:
        try:
            return sorted(self.root.glob(f"{model_id}/{_DAY_PATTERN}"))
        except FileNotFoundError:  # everything was deleted meanwhile
            return []

    def _folders(self, model_id: str) -> Iterator[tuple[DayFolder, Day]]:
        for path in self._paths(model_id):
            try:
                folder = DayFolder(path)
                day = Day(path.parent.name, date.fromisoformat(path.name), folder.count(), folder.size())
            except FileNotFoundError:
                continue
            yield folder, day

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """One writer at a time. The system releases the lock of a process that dies."""
        while True:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                descriptor = os.open(self.root, os.O_RDONLY)
            except FileNotFoundError:
                continue
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                # Whoever held the lock may have deleted the folder that it is on.
                if self.root.exists() and os.path.samestat(os.fstat(descriptor), self.root.stat()):
                    yield
                    return
            finally:
                os.close(descriptor)


def _remove(day: Path) -> None:
    """Without its header the whole day is gone at once, even if the rest takes a while."""
    (day / "format.json").unlink(missing_ok=True)
    shutil.rmtree(day)
