"""What the server asks of an analysis process. `operations.OPERATIONS` says how each is done."""

from dataclasses import dataclass

from matching.vision.models.store import PreparedModels
from matching.vision.results import Box, Landmarks, RunCounts
from matching.vision.triage.content import ContentModel


@dataclass(frozen=True)
class Start:
    models: PreparedModels | None
    device: str
    gpu_memory_share: float
    memory_ceiling: int
    deadline: float
    # The descriptor of a socket that it inherits, which joins analysis processes to the device's.
    link: int | None = None
    # Of a view that the device's process takes.
    largest_side: int = 0


@dataclass(frozen=True)
class Started:
    device: str
    # Why the process cannot work, or nothing.
    problem: str = ""
    largest_side: int = 0


@dataclass(frozen=True)
class CheckDevice:
    """To the device's process."""

    try_it: bool


@dataclass(frozen=True)
class DeviceState:
    fault: str
    card: str
    tally: RunCounts


@dataclass(frozen=True)
class Analyse:
    items: tuple[bytes, ...]
    keypoints: bool
    closely: bool = False


@dataclass(frozen=True)
class LookAgain:
    data: bytes
    faces: tuple[Landmarks, ...]
    covered: bool


@dataclass(frozen=True)
class InspectPortrait:
    data: bytes


@dataclass(frozen=True)
class Clean:
    data: bytes


@dataclass(frozen=True)
class Identify:
    data: bytes


@dataclass(frozen=True)
class Render:
    data: bytes
    box: Box | None
    landmarks: Landmarks | None
    max_side: int | None
    blur: bool
    grey: bool


@dataclass(frozen=True)
class Rate:
    data: bytes
    model: ContentModel


@dataclass(frozen=True)
class BadModel:
    """The answer when the fault is the model's, not the item's."""

    problem: str


@dataclass(frozen=True)
class IdentifyVideo:
    size: int


@dataclass(frozen=True)
class Still:
    size: int
    seconds: float


@dataclass(frozen=True)
class Read:
    """From the process, during a request: it wants part of the file that the server holds."""

    offset: int
    length: int
