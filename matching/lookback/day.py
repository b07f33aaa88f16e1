"""One day of one model on disk: four files that only ever grow.

`vectors`, `scales` and `places` have one fixed-size entry a face; a place is where the face's URL
lies in `urls`. They are written in the opposite order, and a face exists once all its entries are
whole. So a killed writer leaves nothing to repair: the next one cuts off the remains.
"""

import json
import mmap
import os
from pathlib import Path

import numpy as np

from matching.lookback.exact_search import Scanner, quantise
from matching.lookback.index import IndexUnusable

FORMAT_VERSION = 1
_SCALE = np.dtype("<f4")
# The URL's offset, above 16 bits of its length.
_PLACE = np.dtype("<u8")


class DayFolder:
    def __init__(self, path: Path) -> None:
        """Raises FileNotFoundError for a day that has just expired, or was never fully begun."""
        self.path = path
        try:
            header = json.loads((path / "format.json").read_bytes())
            if header["version"] != FORMAT_VERSION:
                raise IndexUnusable(f"{path} was written by a newer release. Upgrade, or delete that folder.")
            self.dimension = int(header["dimension"])
        except (ValueError, KeyError, TypeError) as error:
            raise IndexUnusable(f"{path} is damaged. Delete that folder.") from error

    @classmethod
    def begin(cls, path: Path, dimension: int) -> "DayFolder":
        """The day, made if need be. The caller holds the writers' lock."""
        if not (path / "format.json").exists():
            for folder in (path.parent, path):
                folder.mkdir(mode=0o700, exist_ok=True)
            for name in ("urls", "places", "scales", "vectors", "format.draft"):
                (path / name).touch(mode=0o600)
            with (path / "format.draft").open("w") as draft:
                json.dump({"version": FORMAT_VERSION, "dimension": dimension}, draft)
                draft.flush()
                os.fsync(draft.fileno())
            (path / "format.draft").replace(path / "format.json")
        return cls(path)

    def count(self) -> int:
        return min(self._size(name) // size for name, size in self._entry_sizes().items())

    def size(self) -> int:
        return sum(self._size(name) for name in ("urls", *self._entry_sizes()))

    def append(self, urls: list[bytes], vectors: np.ndarray) -> None:
        """The caller holds the writers' lock."""
        if vectors.shape[1] != self.dimension:
            raise ValueError(f"The model {self.path.parent.name} has vectors of {self.dimension} numbers.")
        rows, scales = quantise(vectors)
        count = self.count()
        lengths = np.fromiter(map(len, urls), np.int64, len(urls))
        offsets = self._size("urls") + np.cumsum(lengths) - lengths
        with (self.path / "urls").open("ab") as file:
            file.write(b"".join(urls))
        entries = {"places": (offsets << 16 | lengths).astype(_PLACE), "scales": scales, "vectors": rows}
        # Remains go first, or a new place could be paired with an old vector. No reader maps them.
        for name, size in self._entry_sizes().items():
            if self._size(name) > count * size:
                os.truncate(self.path / name, count * size)
        for name, values in entries.items():
            with (self.path / name).open("ab") as file:
                file.write(values.tobytes())

    def scan(self, scanner: Scanner, start: int, stop: int) -> list[tuple[str, float]]:
        """The URL and score of the hits among these faces. Only they are mapped, and only meanwhile."""
        rows = self._map("vectors", start, stop).reshape(-1, self.dimension)
        found = scanner.scan(rows, self._map("scales", start, stop).view(_SCALE))
        if not found:
            return []
        places = self._map("places", start, stop).view(_PLACE)
        hits = []
        with (self.path / "urls").open("rb") as file:
            for row, score in found:
                offset, length = divmod(int(places[row]), 1 << 16)
                url = os.pread(file.fileno(), length, offset)
                # After a power cut, the last URLs may be missing or blank.
                if len(url) == length > 0 and b"\0" not in url:
                    hits.append((url.decode(errors="replace"), score))
        return hits

    def _map(self, name: str, start: int, stop: int) -> np.ndarray:
        size = self._entry_sizes()[name]
        skipped = start * size % mmap.ALLOCATIONGRANULARITY
        with (self.path / name).open("rb") as file:
            length, offset = skipped + (stop - start) * size, start * size - skipped
            mapped = mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ, offset=offset)
        mapped.madvise(mmap.MADV_SEQUENTIAL)
        return np.frombuffer(mapped, np.uint8, offset=skipped)

    def _entry_sizes(self) -> dict[str, int]:
        return {"vectors": self.dimension, "scales": _SCALE.itemsize, "places": _PLACE.itemsize}

    def _size(self, name: str) -> int:
        return (self.path / name).stat().st_size
