"""The optional content classifier, as the server sees it: its manifest and its answers."""

import math
import re
import tomllib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from matching.vision.errors import InvalidModel

MANIFEST_VERSION = 1
# Larger than the input of any image classifier in use.
MAX_SIDE = 2048


class Level(StrEnum):
    NORMAL = "normal"
    SUGGESTIVE = "suggestive"
    EXPLICIT = "explicit"


@dataclass(frozen=True)
class Rating:
    """The model's belief in each level; they sum to 1."""

    normal: float
    suggestive: float
    explicit: float

    def __post_init__(self) -> None:
        shares = (self.normal, self.suggestive, self.explicit)
        if not (min(shares) >= 0 and abs(sum(shares) - 1) < 1e-3):
            raise ValueError("A rating is three shares that sum to 1.")

    @property
    def level(self) -> Level:
        return max(Level, key=lambda level: getattr(self, level))

    @property
    def urgency(self) -> float:
        """From 0 to 1, for ordering the review queue."""
        return self.explicit + self.suggestive / 2


@dataclass(frozen=True)
class ContentModel:
    """An operator's manifest. The model is given (pixel - mean) / std, for pixels of 0 to 255."""

    path: Path
    sha256: str
    width: int
    height: int
    # The positions in the model's output that stand for each level. All others are normal.
    suggestive: tuple[int, ...] = ()
    explicit: tuple[int, ...] = ()
    channels: str = "rgb"
    layout: str = "nchw"
    input_type: str = "float32"
    output: str = "logits"
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (255.0,)


_CHOICES = {
    "channels": ("rgb", "bgr"),
    "layout": ("nchw", "nhwc"),
    "input_type": ("float32", "float16", "uint8"),
    "output": ("logits", "probabilities"),
}


def read_manifest(path: Path) -> ContentModel:
    """Raises InvalidModel, naming the key at fault. The model's file is relative to the manifest."""
    try:
        return _model(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.absolute().parent)
    except (OSError, ValueError) as error:
        raise InvalidModel(f"The content manifest {path} cannot be used: {error}") from error


def _model(values: dict[str, Any], folder: Path) -> ContentModel:
    if values.pop("version", None) != MANIFEST_VERSION:
        raise ValueError(f"it must say version = {MANIFEST_VERSION}")
    for key in ("file", "sha256", "size"):
        if key not in values:
            raise ValueError(f"it has no {key}")
    checked = {key: _checked(key, value) for key, value in values.items()}
    path, size = folder / checked.pop("file"), checked.pop("size")
    model = ContentModel(path, width=size[0], height=size[-1], **checked)
    positions = [*model.suggestive, *model.explicit]
    if len(set(positions)) != len(positions):
        raise ValueError("an output is listed twice")
    if not model.suggestive and not model.explicit:
        raise ValueError("it lists no output as suggestive or explicit")
    if not path.is_file():
        raise ValueError(f"{path} is not there")
    return model


def _checked(key: str, value: Any) -> Any:
    text = value.lower() if isinstance(value, str) else ""
    items = tuple(value) if isinstance(value, list) else (value,)
    if key in _CHOICES:
        valid, wanted, value = text in _CHOICES[key], " or ".join(_CHOICES[key]), text
    elif key == "file":
        valid, wanted = bool(text), "a file name"
    elif key == "sha256":
        valid, wanted, value = bool(re.fullmatch("[0-9a-f]{64}", text)), "64 hexadecimal digits", text
    elif key == "size":
        valid = len(items) in (1, 2) and all(type(side) is int and 0 < side <= MAX_SIDE for side in items)
        wanted, value = f"a side or [width, height], up to {MAX_SIDE}", items
    elif key in ("mean", "std"):
        numbers = all(type(item) in (int, float) and math.isfinite(item) for item in items)
        valid = len(items) in (1, 3) and numbers and (key == "mean" or min(items) > 0)
        wanted, value = "one number or three" + (", above 0" if key == "std" else ""), items
        value = tuple(map(float, items)) if valid else value
    elif key in (Level.SUGGESTIVE, Level.EXPLICIT):
        valid = all(type(item) is int and item >= 0 for item in items)
        wanted, value = "a list of output positions, counted from 0", items
    else:
        raise ValueError(f"{key} is not a known key")
    if not valid:
        raise ValueError(f"{key} must be {wanted}")
    return value
