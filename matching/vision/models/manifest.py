"""Which model files are used, and where they come from."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matching.vision.errors import InvalidModel

MANIFEST_VERSION = 1
_PATTERNS = {
    "name": r"[a-z0-9][a-z0-9._-]{0,39}",
    "file": r"\w[\w.-]*(/\w[\w.-]*)*",
    "sha256": r"[0-9a-f]{64}",
    "repository": r"(\w[\w.-]*/\w[\w.-]*)?",
    "revision": r"[0-9a-f]{40}",
    "channels": r"rgb|bgr",
}


@dataclass(frozen=True)
class ModelFile:
    name: str
    file: str
    sha256: str
    repository: str = ""
    # The model is given (pixel - mean) / std, for pixels of 0 to 255.
    channels: str = "rgb"
    mean: float = 0.0
    std: float = 1.0
    # Whether wide layers may run in 8-bit integers on a CPU. Measure with `evaluate` before turning it on.
    integer_products: bool = False
    # The repository's commit to download from. Without one, its newest.
    revision: str = ""

    @property
    def file_name(self) -> str:
        return self.file.rpartition("/")[2]


DETECTOR = ModelFile(
    name="yunet",
    repository="opencv/face_detection_yunet",
    file="face_detection_yunet_2023mar_int8bq.onnx",
    sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    channels="bgr",
    revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
)
DEFAULT_EMBEDDER = ModelFile(
    name="sface",
    repository="opencv/face_recognition_sface",
    file="face_recognition_sface_2021dec_int8bq.onnx",
    sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    integer_products=True,
    revision="3d7082438a6e4551e840c9b2bb60b71e8da4b524",
)


def read_embedder(path: Path | None) -> ModelFile:
    """The embedder that an operator's TOML manifest describes, or the default one."""
    if path is None:
        return DEFAULT_EMBEDDER
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        return _checked(values)
    except (OSError, ValueError) as error:
        raise InvalidModel(f"The embedder manifest {path} cannot be used: {error}") from error


def _checked(values: dict[str, Any]) -> ModelFile:
    if values.pop("version", None) != MANIFEST_VERSION:
        raise ValueError(f"it must say version = {MANIFEST_VERSION}")
    for key in ("name", "file", "sha256"):
        if key not in values:
            raise ValueError(f"it has no {key}")
    for key, value in values.items():
        if key in _PATTERNS:
            valid = isinstance(value, str) and bool(re.fullmatch(_PATTERNS[key], value, re.IGNORECASE))
        elif key in ("mean", "std"):
            valid = type(value) in (int, float) and 0 <= value <= 255 and (key == "mean" or value > 0)
        elif key == "integer_products":
            valid = isinstance(value, bool)
        else:
            raise ValueError(f"{key} is not a known key")
        if not valid:
            raise ValueError(f"{value!r} is not a valid {key}")
    lowered = {key: values[key].lower() for key in ("sha256", "channels", "revision") if key in values}
    return ModelFile(**(values | lowered))
