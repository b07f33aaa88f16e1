"""Tells drawn faces from photographed ones by their vectors, to keep drawings out of the look-back index."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from matching.vision.errors import InvalidModel

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("drawn_weights")


@dataclass(frozen=True, eq=False)
class DrawnClassifier:
    """A plane through the vectors of one model; drawings lie above `threshold`."""

    model_id: str
    weights: np.ndarray = field(repr=False)
    threshold: float
    note: str = ""

    def is_drawn(self, vectors: ArrayLike) -> np.ndarray:
        """One truth value for each vector. They are not centred."""
        rows = np.asarray(vectors, np.float32)
        if rows.size and rows.shape[-1] != len(self.weights):
            raise ValueError(f"These vectors are not from the model {self.model_id}.")
        return rows.reshape(-1, len(self.weights)) @ self.weights > self.threshold

    def to_json(self) -> str:
        values = {
            "version": FORMAT_VERSION,
            "model_id": self.model_id,
            "note": self.note,
            "threshold": round(self.threshold, 4),
            "weights": [round(value, 4) for value in self.weights.tolist()],
        }
        return json.dumps(values, indent=2) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            values = json.loads(path.read_bytes())
            weights, threshold = np.array(values["weights"], np.float32), float(values["threshold"])
            valid = weights.ndim == 1 and weights.size and np.isfinite([*weights, threshold]).all()
            if values["version"] == FORMAT_VERSION and valid:
                return cls(str(values["model_id"]), weights, threshold, str(values.get("note", "")))
        except (ValueError, KeyError, TypeError):
            pass
        raise InvalidModel(f"{path} is not a drawn-face classifier of version {FORMAT_VERSION}.")


def weights_path(folder: Path, model_id: str) -> Path:
    return folder / f"{model_id}.json"


def for_model(model_id: str, trained: Path | None = None) -> DrawnClassifier | None:
    """The classifier in the folder `trained`, else the shipped one, if there is either."""
    if trained and (path := weights_path(trained, model_id)).exists():
        classifier = DrawnClassifier.read(path)
        if classifier.model_id != model_id:
            raise InvalidModel(f"{path} was trained for the model {classifier.model_id}.")
        return classifier
    return _shipped(model_id)


@cache
def _shipped(model_id: str) -> DrawnClassifier | None:
    path = weights_path(SHIPPED, model_id)
    return DrawnClassifier.read(path) if path.exists() else None
