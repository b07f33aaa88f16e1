"""What a benchmark is given, and what it gives: speed beside a baseline, measured in one run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


class CannotRun(Exception):
    """This benchmark cannot run here. The message says what it needs."""


@dataclass(frozen=True)
class Options:
    # A folder of the user's own photos to use in place of drawn people.
    photos: Path | None = None
    # The large sizes behind the published figures, which take much longer.
    full: bool = False
    progress: Callable[[str], None] = lambda _text: None
    # Another checkout of the project, to take turns with.
    against: Path | None = None


@dataclass(frozen=True)
class Comparison:
    name: str
    unit: str
    measured: float
    baseline: float
    baseline_name: str
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return self.measured / self.baseline if self.baseline else None
