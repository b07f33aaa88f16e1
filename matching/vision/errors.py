"""Reasons why the engine cannot work at all. A fault in one item is a `results.Failure` instead."""

from collections.abc import Sequence
from pathlib import Path


class EngineError(Exception):
    """The message is written for the operator."""


class ModelsMissing(EngineError):
    def __init__(self, files: Sequence[str], folder: Path, cause: str = "") -> None:
        self.files = tuple(files)
        self.folder = folder
        self.cause = cause
        because = f" ({cause})" if cause else ""
        super().__init__(f"The face models are missing{because}. Put {' and '.join(files)} in {folder}.")


class InvalidModel(EngineError):
    """A manifest, or the model that it names, is not usable."""


class EngineUnavailable(EngineError):
    """An analysis process could not start, or did not get the device that was asked for."""


class DeviceFault(EngineUnavailable):
    """The GPU cannot be used, or has failed. No item is to blame."""
