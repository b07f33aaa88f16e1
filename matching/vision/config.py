"""What an operator can set about the engine."""

from dataclasses import dataclass
from pathlib import Path

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class VisionConfig:
    cache_dir: Path
    model_dir: Path | None = None
    device: str = "auto"
    embedder_manifest: Path | None = None
    gpu_memory_share: float = 0.8

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise ValueError(f"The device must be one of {', '.join(DEVICES)}, not {self.device!r}.")
        if not 0 < self.gpu_memory_share <= 1:
            raise ValueError("The share of GPU memory must be above 0 and at most 1.")
