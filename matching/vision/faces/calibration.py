"""The population mean and the thresholds that turn vectors into decisions."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from matching.vision.results import Vector

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("calibrations")


class Sensitivity(StrEnum):
    """Each lets ten times as many strangers through as the one before."""

    STRICT = "strict"
    NORMAL = "normal"
    WIDE = "wide"


class InvalidCalibration(ValueError):
    pass


@dataclass(frozen=True, eq=False)
class Calibration:
    model_id: str
    mean: Vector = field(repr=False)
    # Both are keyed by `Sensitivity`, or equally by its plain string.
    thresholds: Mapping[str, float]
    # Strangers' faces in a million that are expected to become a candidate for one client.
    false_per_million: Mapping[str, float]
    people: int = 0
    comparisons: int = 0
    note: str = ""
    # Short hashes of the people whom it was fitted on, so that `evaluate` can leave them out.
    fitted_on: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def step_per_decade(self) -> float:
        """How far a threshold must rise to let a tenth as many strangers through."""
        return (self.thresholds[Sensitivity.STRICT] - self.thresholds[Sensitivity.WIDE]) / 2

    def centre(self, vectors: ArrayLike) -> np.ndarray:
        """Unit rows whose products are scores. Without the mean, what all faces share counts as likeness."""
        rows = np.asarray(vectors, np.float32)
        if rows.size and rows.shape[-1] != len(self.mean):
            raise ValueError(f"These vectors are not from the model {self.model_id}.")
        rows = rows.reshape(-1, len(self.mean)) - self.mean
        return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)

    def score(self, first: Vector, second: Vector) -> float:
        return float(self.centre(first)[0] @ self.centre(second)[0])

    def to_json(self) -> str:
        values = {
            "version": FORMAT_VERSION,
            "model_id": self.model_id,
            "note": self.note,
            "people": self.people,
            "comparisons": self.comparisons,
            "thresholds": dict(self.thresholds),
            "false_per_million": dict(self.false_per_million),
            "mean": [round(value, 6) for value in self.mean.tolist()],
            "fitted_on": " ".join(sorted(self.fitted_on)),
        }
        lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
        return f"{{\n{lines}\n}}\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            values = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
            if values["version"] != FORMAT_VERSION:
                raise InvalidCalibration(f"This release reads calibrations of version {FORMAT_VERSION} only.")
            calibration = cls(
                model_id=str(values["model_id"]),
                mean=np.array(values["mean"], np.float32),
                thresholds=_by_sensitivity(values["thresholds"]),
                false_per_million=_by_sensitivity(values["false_per_million"]),
                people=int(values.get("people", 0)),
                comparisons=int(values.get("comparisons", 0)),
                note=str(values.get("note", "")),
                fitted_on=frozenset(str(values.get("fitted_on", "")).split()),
            )
        except InvalidCalibration:
            raise
        except KeyError as error:
            raise InvalidCalibration(f"The calibration has no {error}.") from error
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InvalidCalibration("This is not a calibration file.") from error
        calibration._check()
        return calibration

    def _check(self) -> None:
        if self.mean.ndim != 1 or not self.mean.size or not np.linalg.norm(self.mean) < 1:
            raise InvalidCalibration("The calibration's mean is not a mean of unit vectors.")
        strict, normal, wide = (self.thresholds[level] for level in Sensitivity)
        if not 0 < wide <= normal <= strict < 1:
            raise InvalidCalibration("The thresholds must lie between 0 and 1, and fall from strict to wide.")
        if not all(math.isfinite(rate) and rate >= 0 for rate in self.false_per_million.values()):
            raise InvalidCalibration("The expected false candidates must be numbers of 0 or more.")


@cache
def shipped(model_id: str) -> Calibration | None:
    """The calibration that comes with a model. A replacement model needs `protection calibrate`."""
    calibrations = (Calibration.from_json(path.read_bytes()) for path in SHIPPED.glob("*.json"))
    return next((calibration for calibration in calibrations if calibration.model_id == model_id), None)


def _by_sensitivity(values: Any) -> dict[str, float]:
    return {level.value: float(values[level.value]) for level in Sensitivity}
