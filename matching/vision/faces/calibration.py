"""The population mean and the thresholds that turn vectors into decisions."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from matching.vision.faces.kinds.classifier import (
    COVERED,
    SURE_ODDS,
    TEXTURE_LENGTH,
    FaceKind,
    KindClassifier,
)
from matching.vision.faces.kinds.turn import FaceView, view_of
from matching.vision.results import Face, Vector

# Version 1 has no `kinds` and no `classifier`.
FORMAT_VERSION = 2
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
    # For turned and covered faces. A kind that is not here is compared as a clear face only.
    kinds: Mapping[FaceKind, "Calibration"] = field(default_factory=dict, repr=False)
    classifier: KindClassifier | None = field(default=None, repr=False)

    def kind_of(self, face: Face) -> FaceKind:
        kind = self.classifier.kind_of(face) if self.classifier else FaceKind.CLEAR
        return kind if kind in self.kinds else FaceKind.CLEAR

    def is_clear(self, face: Face) -> bool:
        """Whether it is seen so well that a poor score means that it is somebody else's."""
        if not face.usable or view_of(face) is not FaceView.FRONT:
            return False
        return self.classifier is None or self.classifier.kind_of(face, SURE_ODDS) is FaceKind.CLEAR

    def converted(self, scores: ArrayLike, to: "Calibration") -> np.ndarray:
        """On another kind's scale, so that each of our thresholds becomes its own."""
        ours, theirs = ([each.thresholds[level] for level in reversed(Sensitivity)] for each in (self, to))
        return np.interp(np.asarray(scores), [-1, *ours, 1], [-1, *theirs, 1])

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
            **self._fitted_values(),
            "kinds": {kind: each._fitted_values() for kind, each in self.kinds.items()},
            "classifier": self.classifier and self.classifier.weights.astype(float).round(4).tolist(),
            "fitted_on": " ".join(sorted(self.fitted_on)),
        }
        lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
        return f"{{\n{lines}\n}}\n"

    def _fitted_values(self) -> dict[str, Any]:
        return {
            "people": self.people,
            "comparisons": self.comparisons,
            "thresholds": dict(self.thresholds),
            "false_per_million": dict(self.false_per_million),
            "mean": [round(value, 6) for value in self.mean.tolist()],
        }

    @classmethod
    def _from_fitted_values(cls, model_id: str, values: Any) -> Self:
        return cls(
            model_id=model_id,
            mean=np.array(values["mean"], np.float32),
            thresholds=_by_sensitivity(values["thresholds"]),
            false_per_million=_by_sensitivity(values["false_per_million"]),
            people=int(values.get("people", 0)),
            comparisons=int(values.get("comparisons", 0)),
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            values = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
            if values["version"] not in range(1, FORMAT_VERSION + 1):
                raise InvalidCalibration(f"This release reads calibrations up to version {FORMAT_VERSION}.")
            model_id, weights = str(values["model_id"]), values.get("classifier")
            calibration = replace(
                cls._from_fitted_values(model_id, values),
                kinds={
                    FaceKind(kind): cls._from_fitted_values(model_id, each)
                    for kind, each in dict(values.get("kinds", {})).items()
                },
                classifier=None if weights is None else KindClassifier(np.array(weights, np.float32)),
                note=str(values.get("note", "")),
                fitted_on=frozenset(str(values.get("fitted_on", "")).split()),
            )
        except InvalidCalibration:
            raise
        except KeyError as error:
            raise InvalidCalibration(f"The calibration has no {error}.") from error
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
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
        for kind, each in self.kinds.items():
            each._check()
            if kind is FaceKind.CLEAR or each.mean.shape != self.mean.shape or self.classifier is None:
                raise InvalidCalibration(f"The part for the kind {kind} does not fit the rest.")
        weights = self.classifier.weights if self.classifier else None
        if weights is not None and not (
            weights.shape == (len(COVERED), TEXTURE_LENGTH + 1) and np.isfinite(weights).all()
        ):
            raise InvalidCalibration("The classifier of kinds has the wrong shape.")


@cache
def shipped(model_id: str) -> Calibration | None:
    """The calibration that comes with a model. A replacement model needs `protection calibrate`."""
    calibrations = (Calibration.from_json(path.read_bytes()) for path in SHIPPED.glob("*.json"))
    return next((calibration for calibration in calibrations if calibration.model_id == model_id), None)


def _by_sensitivity(values: Any) -> dict[str, float]:
    return {level.value: float(values[level.value]) for level in Sensitivity}
